from pathlib import Path
from typing import Annotated

from typer import Option

from cli.options import Device, Overwrite, Pictures, Refine, RunFolder, Strength
from cli.terminal import tell, with_progress


def apply(
    folder: RunFolder,
    pictures: Pictures,
    out: Annotated[
        Path, Option(metavar="DIR", help="Gets <stem>.png for each picture; subfolders are kept.")
    ],
    refine: Refine = False,
    strength: Strength = 1.0,
    clean: Annotated[bool, Option("--clean", help="Also write the clean crop, as <stem>.clean.png.")] = False,
    device: Device = "auto",
    overwrite: Overwrite = False,
) -> None:
    """Write adversarial pictures as PNG, at the classifier's input size.

    \b
    Example:
      foolprint apply lion-run photos/lions --out fooled
    """
    from cli.pictures import for_each_picture, require_writable
    from core.attacks import Attack
    from core.images.folders import PictureFile, require_pictures
    from core.images.pixels import Pixels
    from core.images.reading import read_pictures, write_png
    from core.runs.refinements import refine_pictures
    from core.runs.store import open_run
    from core.sheets.layout import require_printable

    run, files = open_run(folder), require_pictures(pictures)
    suffixes = (".png", ".clean.png") if clean else (".png",)
    outputs = [(file.path, out / file.relative.with_suffix(suffix)) for file in files for suffix in suffixes]
    require_writable(outputs, overwrite=overwrite)
    attack: Attack = run.attack
    if refine:
        require_printable(len(files))
        read = read_pictures([file.path for file in files], attack.classifier.side, [])
        attack = with_progress(refine_pictures(run, [pixels for _, pixels in read], device))
    written = []

    def write(file: PictureFile, picture: Pixels) -> None:
        example = attack.example(picture, strength)
        for suffix, pixels in zip(suffixes, (example.adversarial, example.clean), strict=False):
            write_png(out / file.relative.with_suffix(suffix), pixels)
            written.append(file)

    for_each_picture(files, attack.classifier.side, "Writing pictures", write)
    tell(f"Pictures written to {out}: {len(written)}" + " (refined, not universal)" * refine)
