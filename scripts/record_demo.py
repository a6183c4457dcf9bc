"""Records the README's animation from the real window. It needs a 1280 x 720 display; `xvfb-run` will do."""

import os
import tempfile

from PIL import Image, ImageQt
from PyQt6.QtWidgets import QApplication

from benchmarks.driving import pause, until
from benchmarks.pairs import ROOT
from gui.window import Window

WIDTH, COLOURS = 800, 160


def record(window: Window) -> list[tuple[Image.Image, int]]:
    """Frames, each with its milliseconds."""
    frames, inspect, live = [], window.inspect, window.live

    def hold(milliseconds: int) -> None:
        pause(0.35)
        frames.append((ImageQt.fromqpixmap(window.grab()).convert("RGB"), milliseconds))

    until(lambda: inspect.gallery.verdicts)
    hold(2000)
    for percent, milliseconds in ((0, 1200), (35, 400), (70, 400), (100, 1200)):
        inspect.strength.slider.setValue(percent)
        until(lambda: inspect.gallery.verdicts and not inspect.classifying.busy)
        hold(milliseconds)
    inspect.print_button.click()
    until(lambda: window.print.forecast.forecast)
    hold(1800)
    window.go_to(live)
    live.stream.watch(live.rehearsal)
    live.present_button.click()
    until(lambda: live.presenter.headline.guess)
    pause(8)
    for _ in range(6):
        hold(450)
    return frames


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["FOOLPRINT_HOME"] = scratch
        application = QApplication(["demo"])
        application.setStyle("Fusion")
        window = Window()
        window.show()
        frames = record(window)
        window.close()
    size = WIDTH, WIDTH * 9 // 16
    first, *rest = (
        frame.resize(size, Image.Resampling.LANCZOS).quantize(COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=3)
        for frame, _ in frames
    )
    durations = [milliseconds for _, milliseconds in frames]
    first.save(ROOT / "docs/images/demo.gif", save_all=True, append_images=rest, duration=durations, loop=0)


if __name__ == "__main__":
    main()
