"""Each feature on a small input and on ten times the usual, as a command and in a real window."""

import itertools
import shutil
import subprocess
import time
from pathlib import Path

from PIL import Image

from benchmarks.driving import as_video, fresh_home, shown_window, until, watch, watching_stalls
from benchmarks.pairs import FOOLPRINT, PAIRS
from core.images.folders import require_pictures
from core.images.samples import sample_path
from core.runs import ready_made
from core.runs.store import runs_folder
from core.sheets.layout import MAX_PICTURES
from core.sheets.options import Layout
from gui.window import Window

PHOTOS, RUNS, PAGES = 10_000, 200, 100


def command(what: str, *arguments: object) -> None:
    start = time.perf_counter()
    subprocess.run([*FOOLPRINT, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)
    print(f"{what}: {time.perf_counter() - start:.2f} s", flush=True)


def write_inputs(scratch: Path) -> None:
    """Each photo is made distinct by turning and mirroring, so that none is dropped as a copy."""
    files = require_pictures([*PAIRS["P1"].inputs.others, *PAIRS["P2"].inputs.sources])
    views = itertools.product((None, *Image.Transpose), files)
    for name in ("photos", "pages"):
        (scratch / name).mkdir()
    for number, (turn, file) in enumerate(itertools.islice(views, PHOTOS)):
        photo = Image.open(file.path).convert("RGB")
        (photo if turn is None else photo.transpose(turn)).save(scratch / "photos" / f"{number}.jpg")
    for number in range(PAGES // 2):
        shutil.copy(scratch / "photos" / f"{number}.jpg", scratch / "pages")
    Image.open(sample_path("cat")).resize((8660, 5774)).save(scratch / "large.jpg", quality=92)
    for number in range(RUNS):
        shutil.copytree(ready_made.resolve(Path("ready:cat")), runs_folder() / f"run-{number}")


def measure_window(window: Window, scratch: Path) -> None:
    photos, session, gallery = str(scratch / "photos"), window.session, window.inspect.gallery
    until(lambda: gallery.verdicts)
    window.print.arrangement.choose((Layout.MARKED, 1))
    video = as_video(window.sheets.pages[0], scratch / "4k.avi", (3840, 2160))
    with watching_stalls(f"Adding {PHOTOS:,} photos to Inspect, which takes and marks 200"):
        window.inspect.add_places([photos])
        until(lambda: len(gallery.verdicts) > 200)
    with watching_stalls("The Print page with 201 pictures, to its forecast"):
        window.print.how_many.choose(MAX_PICTURES)
        window.print.arrangement.choose((Layout.MARKED, 2))
        window.go_to(window.print)
        until(lambda: window.print.forecast.forecast)
    with watching_stalls(f"A marked PDF of {PAGES} pages"):
        pages = window.sheets.pages[:PAGES]
        window.print.sending.run_in(session.errands, "gui.printing:write_pdf", pages, scratch / "b.pdf")
        until(lambda: not window.print.sending.busy)
    assert (scratch / "b.pdf").exists()
    watch(window, "4K video of two marked pictures", video)
    with watching_stalls(f"Listing {RUNS} runs"):
        window.go_to(window.attack)
        until(lambda: window.attack.runs.grid.count() > RUNS)
    with watching_stalls(f"The Lab's list of {RUNS} runs"):
        window.go_to(window.lab)
        window.lab.cards["transfer"].click()
        until(lambda: window.lab.bench.form.runs.count() > RUNS)
    window.go_to(window.attack)
    with watching_stalls(f"Counting {PHOTOS:,} photos"):
        window.attack.form.sources.set_places([photos])
        until(lambda: window.attack.form.sources.count == PHOTOS)


def measure_commands(scratch: Path) -> None:
    command("--help", "--help")
    command("classify a 50-megapixel JPEG", "classify", scratch / "large.jpg")
    for size, photos in (("one photo", "sample:cat"), (f"{PHOTOS:,} photos", scratch / "photos")):
        command(f"classify {size}", "classify", photos)
        command(f"apply {size}", "apply", "ready:cat", photos, "--out", scratch / size)
        command(f"evaluate {size}", "evaluate", "ready:cat", "--source", photos)
    aim = "--target", "zebra", "--source", PAIRS["P1"].inputs.sources[0], "--iterations", 1
    command(f"train for one step, with {PHOTOS:,} others", "train", *aim, "--others", scratch / "photos")
    command("sheet of one photo", "sheet", "ready:cat", "sample:cat", "--out", scratch / "1.pdf")
    command(f"sheet of {PAGES} pages", "sheet", "ready:cat", scratch / "pages", "--out", scratch / "a.pdf")
    command("watch 90 frames of 4K", "watch", "--input", scratch / "4k.avi")


def main() -> None:
    with fresh_home() as scratch:
        write_inputs(scratch)
        subprocess.run([*FOOLPRINT, "fetch", "--default"], check=True)
        with shown_window() as window:
            measure_window(window, scratch)
        measure_commands(scratch)


if __name__ == "__main__":
    main()
