from typing import Annotated

from typer import Option

from cli.options import Device, Json, Model, Others, RunFolder
from cli.terminal import print_json, with_progress


def evaluate(
    folder: RunFolder,
    source: Annotated[list[str], Option(metavar="DIR", help="Source pictures. May be repeated.")],
    others: Others = None,
    model: Model = None,
    device: Device = "auto",
    json: Json = False,
) -> None:
    """Measure a run's fooling and leakage. Pictures that it trained on are left out.

    \b
    Example:
      foolprint evaluate lion-run --source more-lions --others more-misc --json
    """
    from cli.reports import results_json
    from core import evaluation
    from core.runs.store import open_luta_run
    from core.runs.summary import figures

    found = with_progress(evaluation.evaluate(open_luta_run(folder), source, others or (), device, model))
    why_no_leakage = "no unseen non-source picture is left" if others else "no --others were given"
    lines = figures(
        found.results,
        "not measured, as no unseen source picture is left",
        f"not measured, as {why_no_leakage}",
    )
    if json:
        notes = [*found.notes, *(str(line) for line in lines if line.rate is None)]
        print_json({**results_json(found.results), "notes": notes})
    else:
        print(*lines, *found.notes, sep="\n")
