"""With no arguments, open the window; with a subcommand, run it without one."""


def main() -> None:
    # Imported here because worker processes import this file too, and need none of it.
    from cli.app import run

    run()


if __name__ == "__main__":
    main()
