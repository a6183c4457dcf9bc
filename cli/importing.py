from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from cli.options import Device, Json
from cli.terminal import print_json, with_progress
from core.errors import FoolprintError


def import_(
    checkpoint: Annotated[
        Path, Argument(metavar="CHECKPOINT", help="A state dict: .pt, .pth or .safetensors.")
    ],
    architecture: Annotated[str, Option(metavar="NAME", help="timm's name for it, such as resnet18.")],
    out: Annotated[Path | None, Option(metavar="MODEL_DIR", help="Without it, nothing is saved.")] = None,
    labels: Annotated[
        Path | None,
        Option(metavar="FILE", help="Text, CSV or JSON, or the folder of classes that it learnt."),
    ] = None,
    size: Annotated[int, Option(help="The input size, in pixels.")] = 224,
    mean: Annotated[str | None, Option(metavar="A,B,C", help="Default: ImageNet's.")] = None,
    std: Annotated[str | None, Option(metavar="A,B,C", help="The deviation. Default: ImageNet's.")] = None,
    scale: Annotated[Literal["1", "255"], Option(help="What white is, before the mean is taken off.")] = "1",
    bgr: Annotated[bool, Option("--bgr", help="It takes blue first, as do --mean and --std.")] = False,
    check: Annotated[
        list[str] | None, Option(metavar="DIR", help="Class folders to measure its accuracy on.")
    ] = None,
    device: Device = "auto",
    json: Json = False,
) -> None:
    """Turn a plain checkpoint into a model folder. Nothing in the checkpoint is executed.

    \b
    Example:
      foolprint import best.pth --architecture resnet18 --labels classes.txt --check photos/val --out my-model
    """
    from cli.reports import accuracy_json
    from core.classifiers.importing import Checkpoint, import_checkpoint
    from core.classifiers.preprocessing import Preprocessing

    if not (out or check):
        raise FoolprintError("import needs --out to save the classifier, or --check to measure it.")
    stated = Preprocessing.parse(size, mean or "", std or "", 255 if scale == "255" else 1, bgr=bgr)
    done = with_progress(
        import_checkpoint(Checkpoint(checkpoint, architecture, stated, labels), check or (), out, device)
    )
    if json:
        facts = {"model": done.folder and str(done.folder), "classes": done.classes}
        print_json(facts | accuracy_json(done.accuracy) | {"notes": done.notes})
        return
    measured = f"{done.accuracy}." if done.accuracy else "Add --check to measure its accuracy."
    saved = f"Saved in {done.folder}" if done.folder else "Nothing was saved, as there is no --out."
    print(f"A {architecture} with {done.classes:,} classes. {measured}", *done.notes, saved, sep="\n")
