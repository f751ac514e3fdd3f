"""The `byheart` command. The hook and the status line start before anything slow is imported."""

import sys


def main() -> None:
    """Run the hook or the command line, and exit with its status."""
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        from byheart import hook

        hook.main(sys.argv[2:])
    elif sys.argv[1:] == ["status", "--line"]:
        from byheart.hook import status_line

        status_line.main()
    else:
        import gc

        gc.set_threshold(20_000)  # Imports make many objects and no garbage.
        from byheart.cli.main import run

        status = run(sys.argv[1:])
        gc.freeze()  # Collecting garbage at exit would take a sixth of a `recall`.
        sys.exit(status)


if __name__ == "__main__":
    main()
