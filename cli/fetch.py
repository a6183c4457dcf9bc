from typing import Annotated

from typer import Argument, Option

from cli.terminal import tell, with_progress
from core.classifiers.description import DEFAULT_CLASSIFIER


def fetch(
    models: Annotated[
        list[str] | None,
        Argument(metavar="[M]...", help="Default: the paper's four (760 MB), and those of your saved runs."),
    ] = None,
    default: Annotated[bool, Option("--default", help="Only the default classifier, and any M.")] = False,
    imagenette: Annotated[bool, Option("--imagenette", help="Also the Imagenette photos.")] = False,
    cifar: Annotated[bool, Option("--cifar-10", help="Also the CIFAR-10 pictures.")] = False,
) -> None:
    """Download what a talk needs, so that Foolprint works with no network.

    \b
    Example:
      foolprint fetch
      foolprint fetch resnet50.tv_in1k --imagenette
    """
    from core.images.downloads import CIFAR_10, IMAGENETTE, download
    from core.offline import fetch_classifiers

    ready = with_progress(fetch_classifiers([DEFAULT_CLASSIFIER] * default + (models or [])))
    for dataset in [IMAGENETTE] * imagenette + [CIFAR_10] * cifar:
        ready.append(f"{dataset.title} in {with_progress(download(dataset))}")
    tell(f"Ready without a network: {', '.join(ready)}.")
