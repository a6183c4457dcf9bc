"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from core.defences.catalogue import Transform


def named(model: str) -> str:
    from core.classifiers.own_code import permit

    return permit(model)


RunFolder = Annotated[Path, Argument(metavar="RUN", help="A saved run's folder, or ready:cat.")]
AnyAttack = Annotated[
    Path, Argument(metavar="RUN", help="A saved run's folder, ready:cat, or a rival such as rival:fgsm.")
]
Pictures = Annotated[list[str], Argument(metavar="PICTURE...", help="Files, folders, or sample:cat.")]
Model = Annotated[
    str | None,
    Option(
        metavar="M", parser=named, help="A timm name, hf-hub:OWNER/NAME, a model folder or file.py:function."
    ),
]
Others = Annotated[
    list[str] | None, Option(metavar="DIR", help="Pictures of other things, for leakage. May be repeated.")
]
Device = Annotated[str, Option(metavar="D", help="auto, cpu, mps, cuda or cuda:N.")]
Json = Annotated[bool, Option("--json", help="Print JSON, and nothing else, to stdout.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace files that exist.")]
Strength = Annotated[float, Option(min=0, max=10, help="Scale the perturbation: 0 is clean, 1 as trained.")]
Refine = Annotated[
    bool,
    Option("--refine", help="Tune the perturbation for each picture, to survive printing. Not universal."),
]
Epoch = Annotated[int | None, Option(help="Which of a generator's epochs. Default: the last.")]
Noise = Annotated[float | None, Option(min=0, max=1, help="A generator's noise. Default: as trained.")]
Draw = Annotated[int | None, Option(min=0, help="Another number resamples a generator. Default: 0.")]
ReadingMode = Annotated[
    Literal["auto", "square", "marked"],
    Option(help="square: the frame's central square. marked: marked sheets. auto: those if any is in view."),
]
Defences = Annotated[
    list[Transform] | None, Option("--defence", help="Transform each picture first. May be repeated.")
]
CorrectColour = Annotated[bool, Option(help="Correct marked pictures from their black and white patches.")]
SheetLayout = Annotated[
    Literal["paper", "marked"],
    Option(help="paper: one picture a page, as large as fits. marked: with markers that the camera finds."),
]
