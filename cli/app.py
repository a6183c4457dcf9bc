"""The `foolprint` command, and how its failures reach the terminal."""

import io
import os
import sys

import typer

from cli import (
    advfool,
    apply,
    check,
    classify,
    evaluate,
    fetch,
    importing,
    lab,
    sheet,
    teach,
    train,
    trial,
    watch,
)
from cli.terminal import tell
from core.errors import explain

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
COMMANDS = (
    train.train,
    evaluate.evaluate,
    apply.apply,
    classify.classify,
    sheet.sheet,
    watch.watch,
    trial.trial,
    teach.teach,
    importing.import_,
    lab.lab,
    fetch.fetch,
    check.check,
)
for command in COMMANDS:
    app.command(command.__name__.rstrip("_"))(command)
app.add_typer(advfool.app, name="advfool")


@app.callback(invoke_without_command=True)
def window(context: typer.Context) -> None:
    """Train, inspect and print adversarial pictures. With no command, this opens the window.

    \b
    Example:
      foolprint train --source sample:cat --target guacamole --out cat-run
    """
    if context.invoked_subcommand is None:
        from gui.app import open_window

        raise typer.Exit(open_window())


def execute(arguments: list[str]) -> int:
    try:
        status = app(arguments, prog_name="foolprint", standalone_mode=False)
    except typer.TyperException as error:
        tell(f"foolprint: {' '.join(error.format_message().split())}")
        return 2
    except BrokenPipeError:  # the reader has had enough, as in `watch | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except Exception as error:
        if (sentence := explain(error)) is None:
            raise
        tell(f"foolprint: {sentence}")
        return 1
    if status == 130:  # how typer reports Ctrl-C
        tell("foolprint: Stopped by Ctrl-C.")
    return status or 0


def run() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot encode every name, nor "→"
        sys.stdout.reconfigure(errors="replace")
    sys.exit(execute(sys.argv[1:]))
