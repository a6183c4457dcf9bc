"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

RunFolder = Annotated[Path, Argument(metavar="RUN", help="A saved run's folder.")]
Pictures = Annotated[list[str], Argument(metavar="PICTURE...", help="Files, folders, or sample:cat.")]
Model = Annotated[str | None, Option(metavar="M", help="A timm classifier's name or a model folder.")]
Others = Annotated[
    list[str] | None, Option(metavar="DIR", help="Pictures of other things, for leakage. May be repeated.")
]
Device = Annotated[str, Option(metavar="D", help="auto, cpu, mps, cuda or cuda:N.")]
Json = Annotated[bool, Option("--json", help="Print JSON, and nothing else, to stdout.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace files that exist.")]
Strength = Annotated[float, Option(min=0, max=10, help="Scale the perturbation: 0 is clean, 1 as trained.")]
