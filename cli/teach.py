from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from cli.options import Device, Json
from cli.terminal import print_json, with_progress


def teach(
    folders: Annotated[
        list[str], Argument(metavar="DIR...", help="Class folders, CIFAR-10 or Tiny ImageNet.")
    ],
    out: Annotated[
        Path | None, Option(metavar="MODEL_DIR", help="Default: a new classifier in your data folder.")
    ] = None,
    method: Annotated[
        Literal["head", "full", "scratch"] | None,
        Option(help="Default: head, or scratch for 10,000 pictures of 48 px or less."),
    ] = None,
    backbone: Annotated[
        str | None, Option(metavar="M", help="For head and full. Default: MobileNetV2.")
    ] = None,
    size: Annotated[
        int | None, Option(help="The input size. Default: the backbone's, or the pictures' own up to 64 px.")
    ] = None,
    epochs: Annotated[int | None, Option(help="Passes over the pictures. Default: the method's.")] = None,
    mirror: Annotated[
        bool, Option(help="For full and scratch. Turn it off where left and right differ.")
    ] = True,
    seed: Annotated[int, Option(help="Decides the order and the shifts.")] = 0,
    device: Device = "auto",
    json: Json = False,
) -> None:
    """Teach a classifier, and measure it on held-out pictures. Use the result as --model MODEL_DIR.

    head trains a last layer on a frozen backbone, in seconds. full then trains every layer. scratch trains a
    small network from nothing. For faces, get the consent of everyone pictured.

    \b
    Example:
      foolprint teach photos/pets --out pets-model
    """
    from cli.reports import accuracy_json
    from core.classifiers.teaching.lesson import Lesson, Method

    lesson = Lesson(
        method=Method(method) if method else None,
        backbone=backbone,
        side=size,
        epochs=epochs,
        mirror=mirror,
        seed=seed,
    )
    from core.classifiers.teaching import job

    folder, taught = with_progress(job.teach(folders, lesson, out, device))
    lesson = taught.lesson
    if json:
        facts = {
            "model": str(folder),
            "classes": taught.classes,
            "method": lesson.method,
            "size": lesson.side,
        }
        print_json(
            facts | accuracy_json(taught.accuracy) | {"seconds": taught.seconds, "notes": taught.notes}
        )
        return
    print(
        f"Taught {len(taught.classes)} classes on {taught.training_pictures:,} pictures at {lesson.side} px "
        f"({lesson.method}).",
        taught.accuracy_in_words,
        *taught.notes,
        f"Saved in {folder}",
        sep="\n",
    )
