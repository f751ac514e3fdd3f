"""The `byheart` command. The hook is sent on its way before anything slow is imported."""

import sys


def main() -> None:
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        from byheart import hook

        hook.main(sys.argv[2:])
    else:
        import gc

        gc.set_threshold(20_000)  # Imports make many objects and no garbage.
        from byheart.cli.main import run

        status = run(sys.argv[1:])
        gc.freeze()  # Or the way out searches every module for garbage: a sixth of a `recall`.
        sys.exit(status)


if __name__ == "__main__":
    main()
