from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from cli.options import Overwrite, Pictures, RunFolder, Strength
from cli.terminal import tell, with_progress


def sheet(
    folder: RunFolder,
    pictures: Pictures,
    out: Annotated[Path, Option(metavar="FILE.pdf", help="The PDF to write.")],
    layout: Annotated[
        Literal["paper"], Option(help="paper: one picture a page, as large as fits.")
    ] = "paper",
    paper: Annotated[Literal["a4", "letter"], Option(help="The paper size.")] = "a4",
    clean: Annotated[bool, Option(help="Follow each picture with its clean control.")] = True,
    strength: Strength = 1.0,
    overwrite: Overwrite = False,
) -> None:
    """Write a lossless PDF of adversarial pictures, ready to print.

    \b
    Example:
      foolprint sheet lion-run lion.jpg --out lion.pdf
    """
    from cli.pictures import for_each_picture, require_writable
    from core.attacks import Example
    from core.images.folders import require_pictures
    from core.runs.store import open_run
    from core.sheets.layout import Paper, paper_layout, require_printable
    from gui.printing import write_pdf

    attack, files = open_run(folder).attack, require_pictures(pictures)
    require_printable(len(files))
    require_writable([(files[0].path, out)], overwrite=overwrite)
    examples: list[tuple[str, Example]] = []
    for_each_picture(
        files,
        attack.classifier.side,
        "Reading pictures",
        lambda file, picture: examples.append((file.path.name, attack.example(picture, strength))),
    )
    pages = paper_layout(examples, attack, Paper(paper), with_clean=clean)
    with_progress(write_pdf(pages, out))
    tell(f"Pages written to {out}: {len(pages)}. Print in colour, at actual size.")
