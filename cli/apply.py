from pathlib import Path
from typing import Annotated

from typer import Option

from cli.options import Overwrite, Pictures, RunFolder, Strength
from cli.terminal import tell


def apply(
    folder: RunFolder,
    pictures: Pictures,
    out: Annotated[
        Path, Option(metavar="DIR", help="Gets <stem>.png for each picture; subfolders are kept.")
    ],
    strength: Strength = 1.0,
    clean: Annotated[bool, Option("--clean", help="Also write the clean crop, as <stem>.clean.png.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Write adversarial pictures as PNG, at the classifier's input size.

    \b
    Example:
      foolprint apply lion-run photos/lions --out fooled
    """
    from cli.pictures import for_each_picture, require_writable
    from core.images.folders import PictureFile, require_pictures
    from core.images.pixels import Pixels
    from core.images.reading import write_png
    from core.runs.store import open_run

    attack, files = open_run(folder).attack, require_pictures(pictures)
    suffixes = (".png", ".clean.png") if clean else (".png",)
    outputs = [(file.path, out / file.relative.with_suffix(suffix)) for file in files for suffix in suffixes]
    require_writable(outputs, overwrite=overwrite)
    written = []

    def write(file: PictureFile, picture: Pixels) -> None:
        example = attack.example(picture, strength)
        for suffix, pixels in zip(suffixes, (example.adversarial, example.clean), strict=False):
            write_png(out / file.relative.with_suffix(suffix), pixels)
            written.append(file)

    for_each_picture(files, attack.classifier.side, "Writing pictures", write)
    tell(f"Pictures written to {out}: {len(written)}")
