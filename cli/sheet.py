import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from cli.options import (
    AnyAttack,
    Device,
    Draw,
    Epoch,
    Json,
    Model,
    Noise,
    Overwrite,
    Pictures,
    Refine,
    SheetLayout,
    Strength,
)
from cli.terminal import print_json, tell, with_progress

if TYPE_CHECKING:
    from capture.forecast import Forecast
    from core.runs.run import Run


def sheet(
    folder: AnyAttack,
    pictures: Pictures,
    out: Annotated[Path, Option(metavar="FILE.pdf", help="The PDF to write.")],
    layout: SheetLayout = "paper",
    per_page: Annotated[int, Option(help="Pictures on a marked page: 1, 2 or 4, each with its control.")] = 1,
    paper: Annotated[Literal["a4", "letter"], Option(help="The paper size.")] = "a4",
    clean: Annotated[bool, Option(help="Add each picture's clean control.")] = True,
    refine: Refine = False,
    strength: Strength = 1.0,
    forecast: Annotated[bool, Option(help="Try the sheet on the rehearsal camera.")] = True,
    model: Model = None,
    epoch: Epoch = None,
    noise: Noise = None,
    draw: Draw = None,
    device: Device = "auto",
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Write a lossless PDF of adversarial pictures, and forecast whether they will survive printing.

    \b
    Example:
      foolprint sheet lion-run lion.jpg --layout marked --refine --out lion.pdf
    """
    from capture import forecast as forecasting
    from capture.trials.scoring import Judge
    from cli.attacks import choose
    from cli.pictures import require_writable
    from core.errors import FoolprintError
    from core.images.folders import require_pictures
    from core.sheets.layout import Paper
    from core.sheets.options import Layout, SheetOptions
    from gui.printing import write_pdf

    chosen = choose(folder, model, device, refine=refine, epoch=epoch, noise=noise, draw=draw)
    files = require_pictures(pictures)
    options = SheetOptions(Layout(layout), Paper(paper), clean, per_page)
    if out.suffix.lower() != ".pdf":
        raise FoolprintError(f"--out names the PDF to write, so it must end in .pdf: {out}")
    require_writable([(files[0].path, out)], overwrite=overwrite)
    examples = chosen.named_examples(files, strength)
    pages = options.pages(examples, chosen.attack)
    with_progress(write_pdf(pages, out))
    tell(f"Pages written to {out}: {len(pages)}. Print in colour, at actual size.")
    found = None
    if forecast:
        try:
            predictor = chosen.predictor()
            judge = Judge(predictor.description, predictor)
            found = with_progress(forecasting.forecast(examples, chosen.attack, options, judge))
        except FoolprintError as error:  # the sheet is sound even where its classifier is missing
            tell(f"No forecast: {error}")
    if json:
        print_json(
            {"pdf": str(out), "pages": len(pages), "refined": refine, "forecast": found and _json(found)}
        )
    elif found:
        _say(found, chosen.run, refined=refine)


def _json(found: "Forecast") -> dict[str, object]:
    return {
        "simulated": True,
        "mode": found.results.mode,
        "pictures": len(found.results.prints),
        "fooling_on_screen": found.on_screen and found.on_screen.value,
        "fooling_on_paper": found.on_paper,
        "clean_accuracy_on_paper": found.clean_on_paper,
    }


def _say(found: "Forecast", run: "Run | None", *, refined: bool) -> None:
    from core.luta.settings import Recipe
    from core.runs.run import LutaRun

    print(f"On screen: {found.on_screen_in_words}.")
    control = "" if found.clean_on_paper is None else f"; clean control right in {found.clean_on_paper:.0%}"
    print(f"On paper, simulated: {found.on_paper:.0%} of frames fooled{control}.")
    print(found.results.conditions, *found.results.notes, sep="\n")
    if found.is_doubtful and not isinstance(run, LutaRun):
        print("This print may well fail." + " Train the generator with --print." * bool(run))
    elif found.is_doubtful and isinstance(run, LutaRun):
        print(
            "This print may well fail." + ("" if refined else " Add --refine to tune it for these pictures.")
        )
        if run.manifest.settings.recipe is not Recipe.PRINT:
            print(f"To harden it for any picture: foolprint train --harden {shlex.quote(str(run.folder))}")
