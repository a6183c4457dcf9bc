"""How often the finder reads a marked page through the rehearsal camera, and how long it takes on one core.

Run as `python -m benchmarks.finding [PHOTOS ...] [--frames N]`. Without photos it uses the sample ones.
"""

import argparse
import statistics
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from capture.finder import Role, SheetCode, SheetFinder
from capture.rehearsal import Conditions, RehearsalCamera, photographs
from capture.rehearsal.conditions import FOCAL_PIXELS, FRAME_HEIGHT
from core.attacks import Example
from core.classifiers.description import DEFAULT_CLASSIFIER, Identity, Label
from core.classifiers.verdicts import Aim
from core.images.folders import require_pictures
from core.images.pixels import Pixels, enlarge
from core.images.reading import read_picture
from core.images.samples import SAMPLES, sample_path
from core.sheets.layout import Page, Paper
from core.sheets.marked import marked_layout

SEED = 2718
SIDE = 224
TAKES = 2  # of each page
FILLS, MAX_ANGLE = (0.45, 1.0), 40.0
# Name, examples on a page, with clean controls, shares of the frame's height, angles.
CASES = (
    ("pair", 1, True, FILLS, (0.0, MAX_ANGLE)),
    ("pair, 45%, 40°", 1, True, (0.45, 0.45), (MAX_ANGLE, MAX_ANGLE)),
    ("pair, 100%, 40°", 1, True, (1.0, 1.0), (MAX_ANGLE, MAX_ANGLE)),
    ("one picture", 1, False, FILLS, (0.0, MAX_ANGLE)),
    ("two pairs", 2, True, FILLS, (0.0, MAX_ANGLE)),
    ("four pairs", 4, True, FILLS, (0.0, MAX_ANGLE)),
)


@dataclass(frozen=True)
class Speckle:
    """Stands in for an attack: the finder sees only its texture."""

    classifier: Identity
    aim: Aim

    def has(self, clean: Pixels) -> bool:
        return True

    def example(self, clean: Pixels, strength: float = 1.0) -> Example:
        speckles = np.random.default_rng(SEED).integers(0, 31, (SIDE // 4, SIDE // 4, 3), np.uint8)
        change = strength * (enlarge(speckles, 4) - 15.0)
        return Example(clean, (clean + change).clip(0, 255).astype(np.uint8), "speckle", self.aim)


ATTACK = Speckle(Identity(DEFAULT_CLASSIFIER, "", SIDE), Aim((Label(291, "lion"),), Label(365, "orangutan")))


def draw_page(
    photos: Sequence[Path], per_page: int, with_clean: bool, random: np.random.Generator
) -> tuple[Page, list[tuple[Role, SheetCode]]]:
    """A page, and what it should read as."""
    chosen = (photos[index] for index in random.choice(len(photos), per_page))
    examples = [(photo.name, ATTACK.example(read_picture(photo, SIDE))) for photo in chosen]
    paper = list(Paper)[random.integers(len(Paper))]
    [page] = marked_layout(examples, ATTACK, paper, with_clean=with_clean, per_page=per_page)
    roles = list(Role) if with_clean else [Role.ADVERSARIAL]
    return page, [(role, SheetCode.of(example, ATTACK)) for _, example in examples for role in roles]


def live_frames(page: Page | None, count: int) -> Iterator[Pixels]:
    return (frame.pixels for _, frame in zip(range(count), RehearsalCamera(page).frames(), strict=False))


def milliseconds_each(frames: Iterator[Pixels]) -> float:
    finder, times = SheetFinder(SIDE), []
    for frame in list(frames):
        start = time.process_time()
        finder.find(frame)
        times.append(1000 * (time.process_time() - start))
    return statistics.mean(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="*", type=Path)
    parser.add_argument("--frames", type=int, default=200, help="for each row")
    arguments = parser.parse_args()
    places = arguments.photos or [sample_path(name) for name in SAMPLES]
    photos = [picture.path for picture in require_pictures(places)]
    cv2.setNumThreads(1)
    random = np.random.default_rng(SEED)

    print("Simulated stills, each read by a new finder. A frame counts if every picture in it does.")
    print(f"{'page':<18}{'frames':>8}{'role read':>11}{'code read':>11}{'wrong codes':>13}{'ms':>7}")
    for name, per_page, with_clean, fills, angles in CASES:
        rows: list[tuple[bool, bool, int, float]] = []
        while len(rows) < arguments.frames:
            page, truth = draw_page(photos, per_page, with_clean, random)
            distance = FOCAL_PIXELS * page.paper.landscape_mm[1] / 10 / FRAME_HEIGHT / random.uniform(*fills)
            conditions = Conditions(distance, random.uniform(*angles))
            for frame in photographs(page, conditions, int(random.integers(2**32)), TAKES):
                finder, start = SheetFinder(SIDE), time.process_time()
                read = [(picture.role, picture.code) for picture in finder.find(frame).pictures]
                elapsed = 1000 * (time.process_time() - start)
                roles_read = [role for role, _ in read] == [role for role, _ in truth]
                wrong = sum(code is not None and (role, code) not in truth for role, code in read)
                rows.append((roles_read, read == truth, wrong, elapsed))
        roles, codes, wrongs, times = np.array(rows).T
        rates = f"{roles.mean():>11.1%}{codes.mean():>11.1%}{wrongs.sum():>13.0f}"
        print(f"{name:<18}{len(rows):>8}{rates}{times.mean():>7.1f}", flush=True)

    pair, _ = draw_page(photos, 1, True, random)
    print(f"\nLive, a pair filling the frame: {milliseconds_each(live_frames(pair, 60)):.1f} ms")
    print(f"Live, the empty room: {milliseconds_each(live_frames(None, 60)):.1f} ms")


if __name__ == "__main__":
    main()
