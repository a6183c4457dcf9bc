"""The real window with MobileNetV2: launch, Live at 720p, the longest stall during each job, and Stop.

It needs a display; `xvfb-run` will do.
"""

import itertools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PyQt6.QtCore import QEventLoop, QPointF, Qt, QTimer
from PyQt6.QtWidgets import QApplication

from benchmarks.pairs import FOOLPRINT, PAIRS, ROOT
from capture.reading import Reading
from capture.rehearsal import RehearsalCamera
from capture.sources import FrameSource, Playback, VideoFile
from core.classifiers.description import DEFAULT_CLASSIFIER
from core.images.samples import sample_path
from core.luta.settings import Effort, Recipe
from core.sheets.layout import MAX_PICTURES, Page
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


def until(condition: Callable[[], object]) -> None:
    loop, timer = QEventLoop(), QTimer()
    timer.timeout.connect(lambda: loop.quit() if condition() else None)
    timer.start(10)
    loop.exec()


def pause(seconds: float) -> None:
    end = time.monotonic() + seconds
    until(lambda: time.monotonic() > end)


@contextmanager
def watching_stalls(job: str) -> Iterator[None]:
    """The longest gap between the ticks of a 5 ms timer."""
    ticks, timer = [time.perf_counter()], QTimer()
    timer.setTimerType(Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start(5)
    yield
    timer.stop()
    print(
        f"{job}: {ticks[-1] - ticks[0]:.1f} s, longest stall {1000 * np.diff(ticks).max():.0f} ms", flush=True
    )


def as_video(page: Page, path: Path) -> Playback:
    """The rehearsal camera's view as MJPG, which is what a webcam sends."""
    writer = cv2.VideoWriter(str(path), cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*"MJPG"), 30, (1280, 720))
    for frame in itertools.islice(RehearsalCamera(page).frames(), 90):
        writer.write(cv2.cvtColor(frame.pixels, cv2.COLOR_RGB2BGR))
    writer.release()
    return Playback(VideoFile(path))


def watch(window: Window, what: str, source: FrameSource) -> None:
    live, delays = window.live, []

    def note(reading: Reading) -> None:
        delays.append(time.perf_counter() - reading.frame.arrived)

    with watching_stalls(f"Live, {what}"):
        window.go_to(live)
        live.stream.watch(source)
        pause(1)
        live.shown.connect(note)
        pause(5)
        live.shown.disconnect(note)
    print(f"  {live.stream.video.rate.per_second:.1f} frames and {len(delays) / 5:.1f} verdicts a second")
    print(
        "  frame to verdict {:.0f} ms, 95th percentile {:.0f}".format(*1000 * np.percentile(delays, (50, 95)))
    )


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
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["FOOLPRINT_HOME"] = scratch
        measure_launches()
        application = QApplication(["benchmark"])
        application.setStyle("Fusion")
        window = Window(DEFAULT_CLASSIFIER)
        window.show()
        pause(0.2)
        measure(window, Path(scratch))
        window.close()


if __name__ == "__main__":
    main()
