"""The `byheart` command. The hook is sent on its way before anything slow is imported."""

import sys


def main() -> None:
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        from byheart import hook

        hook.main(sys.argv[2:])
    else:
        from byheart.cli.main import run

        sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
