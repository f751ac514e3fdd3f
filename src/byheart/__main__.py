"""The `byheart` command. A hook call is handed on before anything slow is imported."""

import sys


def main() -> None:
    """Run the hook or the command line, and exit with its status."""
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        from byheart import hook

        hook.main(sys.argv[2:])
    else:
        import gc

        gc.set_threshold(20_000)  # Imports make many objects and no garbage.
        from byheart.cli.main import run

        status = run(sys.argv[1:])
        gc.freeze()  # Collecting garbage at exit would take a sixth of a `recall`.
        sys.exit(status)


if __name__ == "__main__":
    main()
