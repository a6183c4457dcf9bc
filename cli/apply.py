from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Option

from cli.options import AnyAttack, Device, Draw, Epoch, Model, Noise, Overwrite, Pictures, Refine, Strength
from cli.terminal import tell

WRITERS = 8  # each mostly waits for the disk


def apply(
    folder: AnyAttack,
    pictures: Pictures,
    out: Annotated[
        Path, Option(metavar="DIR", help="Gets <stem>.png for each picture; subfolders are kept.")
    ],
    refine: Refine = False,
    strength: Strength = 1.0,
    clean: Annotated[bool, Option("--clean", help="Also write the clean crop, as <stem>.clean.png.")] = False,
    model: Model = None,
    epoch: Epoch = None,
    noise: Noise = None,
    draw: Draw = None,
    device: Device = "auto",
    overwrite: Overwrite = False,
) -> None:
    """Write adversarial pictures as PNG, at the classifier's input size.

    \b
    Example:
      foolprint apply lion-run photos/lions --out fooled
    """
    from concurrent.futures import ThreadPoolExecutor

    from cli.attacks import choose
    from cli.pictures import in_batches, require_writable
    from core.attacks import Crafted, complete
    from core.images.folders import PictureFile, require_pictures
    from core.images.pixels import Pixels
    from core.images.reading import READ_AHEAD, write_png
    from core.jobs import finish
    from core.sheets.layout import require_printable

    chosen = choose(folder, model, device, refine=refine, epoch=epoch, noise=noise, draw=draw).attack
    files, written = require_pictures(pictures), list[Path]()
    suffixes = (".png", ".clean.png") if clean else (".png",)
    outputs = [(file.path, out / file.relative.with_suffix(suffix)) for file in files for suffix in suffixes]
    require_writable(outputs, overwrite=overwrite)
    if refine:
        require_printable(len(files))

    def write(read: Sequence[PictureFile], cleans: Sequence[Pixels]) -> None:
        attack = finish(complete(chosen, cleans, device)) if isinstance(chosen, Crafted) else chosen
        contents: dict[Path, Pixels] = {}
        for file, picture in zip(read, cleans, strict=True):
            example = attack.example(picture, strength)
            paths = (out / file.relative.with_suffix(suffix) for suffix in suffixes)
            contents.update(zip(paths, (example.adversarial, example.clean), strict=False))
        with ThreadPoolExecutor(WRITERS) as writers:
            list(writers.map(write_png, contents, contents.values()))
        written.extend(contents)

    # What takes seconds a picture is saved at once.
    size = 1 if isinstance(chosen, Crafted) and not chosen.craft.is_quick else READ_AHEAD
    in_batches(files, chosen.classifier.side, "Refining" if refine else "Writing pictures", write, size)
    tell(f"Pictures written to {out}: {len(written)}" + " (refined, not universal)" * refine)
