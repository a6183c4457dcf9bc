"""The real window with MobileNetV2: launch, Live at 720p, the longest stall during each job, and Stop.

It needs a display; `xvfb-run` will do.
"""

import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from PyQt6.QtCore import QPointF

from benchmarks.driving import as_video, fresh_home, shown_window, until, watch, watching_stalls
from benchmarks.pairs import FOOLPRINT, PAIRS, ROOT
from core.classifiers.description import DEFAULT_CLASSIFIER
from core.images.samples import sample_path
from core.luta.settings import Effort, Recipe
from core.sheets.layout import MAX_PICTURES
from core.sheets.options import Layout, SheetOptions
from gui.printing import print_pages, printer_for
from gui.window import Window

LAUNCH = """
from gui.inspect.page import InspectPage
def painted(page, _):
    if vars(page).get("was_painted"):
        return
    page.was_painted = True
    print(flush=True)
    page.classifying.succeeded.connect(lambda: print(page.verdict.text(), flush=True))
    page.classifying.succeeded.connect(page.window().close)
InspectPage.paintEvent = painted
from main import main
main()
"""


def launch_seconds() -> tuple[float, float]:
    """From starting Python to the window's first paint, and to the verdict on the ready-made cat."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", LAUNCH], cwd=ROOT, stdout=subprocess.PIPE) as process:
        assert process.stdout and process.stdout.readline()
        painted = time.perf_counter() - start
        assert process.stdout.readline().strip() == b"Fooled"
        return painted, time.perf_counter() - start


def measure_launches() -> None:
    words = "{}: window after {:.2f} s, fooled cat after {:.2f} s"
    print(words.format("With the weights alone cached", *launch_seconds()), flush=True)
    subprocess.run([*FOOLPRINT, "fetch", "--default"], check=True)
    print(words.format("After set-up", *np.median([launch_seconds() for _ in range(5)], axis=0)), flush=True)


def measure(window: Window, scratch: Path) -> None:
    attack, form, pair = window.attack, window.attack.form, PAIRS["P1"]
    with watching_stalls("Training on a sample photo"):
        form.sources.set_places([str(sample_path("coffee"))])
        form.target.setText("zebra")
        until(lambda: form.hint.text().startswith("Takes"))
        start = time.perf_counter()
        attack.train()
        until(lambda: not attack.training.busy)
        print(f"Train to a saved run: {time.perf_counter() - start:.1f} s ({form.hint.text()})")
    with watching_stalls("Counting pictures"):
        form.sources.set_places(pair.inputs.sources)
        form.others.set_places(pair.inputs.others)
        form.target.setText(pair.target)
        form.options.recipe.choose(Recipe.FAST)
        form.options.effort.choose(Effort.QUICK)
        until(lambda: form.hint.text().startswith("Takes") and not form.others.surveying.busy)
    with watching_stalls(f"Training ({form.hint.text()})"):
        attack.train()
        until(lambda: not attack.training.busy)
    with watching_stalls("Inspect, marking 50 pictures"):
        window.go_to(window.inspect)
        until(lambda: len(window.inspect.gallery.verdicts) == len(window.session.pictures))

    window.go_to(window.lab)
    window.lab.cards["eraser"].click()
    eraser, delays = window.lab.eraser, []
    for step in range(50):
        until(lambda: not eraser.classifying.busy)
        start = time.perf_counter()
        eraser.canvas.stroked.emit(QPointF(step / 50, 0.5), QPointF((step + 1) / 50, 0.5), True)
        until(lambda: not eraser.classifying.busy)
        delays.append(1000 * (time.perf_counter() - start))
    print(f"Brush to verdict: {np.median(delays):.0f} ms, at most {max(delays):.0f}")

    examples, made_by = window.sheets.examples, window.session.attack
    assert made_by
    marked = SheetOptions(Layout.MARKED)
    sheets = {
        "central square": SheetOptions(),
        "one marked": replace(marked, with_clean=False),
        "two marked": marked,
    }
    videos = {
        name: as_video(o.pages(examples, made_by)[0], scratch / f"{name}.avi") for name, o in sheets.items()
    }
    for name, video in videos.items():
        watch(window, name, video)
    watch(window, "rehearsal camera", window.live.rehearsal)

    with watching_stalls("Print page and forecast"):
        window.go_to(window.print)
        until(lambda: window.print.forecast.forecast)
    with watching_stalls("A PDF of 100 pages"):
        window.print.arrangement.choose((Layout.PAPER, 1))
        window.print.how_many.choose(MAX_PICTURES)
        window.print.sending.run_in(
            window.session.errands, "gui.printing:write_pdf", window.sheets.pages, scratch / "a.pdf"
        )
        until(lambda: not window.print.sending.busy)
    with watching_stalls("Printing 10 pages to a file"):
        printer = printer_for(window.sheets.options.paper)
        printer.setOutputFileName(str(scratch / "b.pdf"))
        window.print.sending.run(print_pages(window.sheets.pages[:10], printer))
        until(lambda: not window.print.sending.busy)

    form.options.effort.choose(Effort.THOROUGH)
    attack.train()
    until(lambda: attack.monitor.perturbation.pixels is not None)
    watch(window, "while training", videos["central square"])
    with watching_stalls("Stop"):
        attack.training.stop()
        until(lambda: not attack.training.busy)


def main() -> None:
    with fresh_home() as scratch:
        measure_launches()
        with shown_window(DEFAULT_CLASSIFIER) as window:
            measure(window, scratch)


if __name__ == "__main__":
    main()
