"""The check before a talk: what the last seconds of a marked sheet say of camera, light and print."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from statistics import fmean, median

import numpy as np

from capture.finder.coaching import GLARING_SHARE, Advice, Quality
from capture.reading import OTHER_CLASSIFIER, Reading, Sighting
from core.classifiers.description import title_of
from core.classifiers.verdicts import Verdict
from core.sheets.code import Role

SECONDS = 2.0
MIN_HEIGHT, MIN_RATE = 720, 15
MIN_SHARE = 0.8  # of frames, for the sheet to count as found and a picture as read rightly
BLEACHED = 250  # paper this bright has taken the picture's highlights with it
COLOURLESS = 4.0  # a dim room's noise reaches half of this
PALE_INK = 0.42  # a real webcam read solid ink as 0.27 of its paper
UNEVEN_INK = 0.15
PICTURES = {
    "Clean picture": (Role.CLEAN, Verdict.SOURCE, "Recognised", "print a photo that the classifier knows"),
    "Adversarial picture": (Role.ADVERSARIAL, Verdict.TARGET, "Fools", "print it again with Refine on"),
}
TOPICS = ("Resolution", "Frame rate", "Sheet", "Focus", "Light", "Glare", "Colour", "Toner", *PICTURES)


class Outcome(StrEnum):
    GOOD = "good"
    FIX = "fix"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Finding:
    topic: str
    outcome: Outcome
    observed: str
    remedy: str = ""

    @classmethod
    def of(cls, topic: str, good: bool, observed: str, remedy: str) -> "Finding":
        return cls(topic, Outcome.GOOD, observed) if good else cls(topic, Outcome.FIX, observed, remedy)

    @property
    def words(self) -> str:
        return f"{self.observed}. {self.remedy}".strip()


class Checkup:
    """Takes raw readings."""

    def __init__(self) -> None:
        self._readings: deque[Reading] = deque()
        self._size = (0, 0)

    def add(self, reading: Reading) -> None:
        frame, readings = reading.frame, self._readings
        if readings and frame.number <= readings[-1].frame.number:  # the stream began again
            readings.clear()
        self._size = frame.pixels.shape[1], frame.pixels.shape[0]
        marked = tuple(each for each in reading.sightings if each.found)
        readings.append(
            replace(reading, frame=replace(frame, pixels=frame.pixels[:0].copy()), sightings=marked)
        )
        while len(readings) > 2 and frame.seconds - readings[1].frame.seconds >= SECONDS:
            readings.popleft()

    @property
    def has_seen_enough(self) -> bool:
        return self._span >= SECONDS and bool(self._readings[0].sightings and self._readings[-1].sightings)

    def findings(self) -> list[Finding]:
        """Always the same topics, in the same order."""
        sightings = [each for reading in self._readings for each in reading.sightings]
        found = {
            each.topic: each
            for each in (*self._camera(), *self._sheet(sightings), *_print(sightings), *self._labels())
        }
        return [found.get(topic) or Finding(topic, Outcome.UNKNOWN, "Not seen yet") for topic in TOPICS]

    @property
    def _span(self) -> float:
        return self._readings[-1].frame.seconds - self._readings[0].frame.seconds if self._readings else 0

    def _camera(self) -> Iterator[Finding]:
        if self._readings:
            size, remedy = "{} × {}".format(*self._size), "Use a 720p camera, or hold the sheet closer."
            yield Finding.of("Resolution", min(self._size) >= MIN_HEIGHT, size, remedy)
        if self._span >= SECONDS / 4:
            rate = round((self._readings[-1].frame.number - self._readings[0].frame.number) / self._span)
            remedy = "Webcams slow down in dim light: add some. Close other programs."
            yield Finding.of("Frame rate", rate >= MIN_RATE, f"{rate} frames a second", remedy)

    def _sheet(self, sightings: Sequence[Sighting]) -> Iterator[Finding]:
        if not self._readings:
            return
        advice = Counter(each for reading in self._readings for each in reading.advice)
        usual = {each for each, count in advice.items() if 2 * count > len(self._readings)}
        share = sum(bool(reading.sightings) for reading in self._readings) / len(self._readings)
        if not sightings:
            remedy = "Hold up a marked sheet from the Print page, whole and close."
            yield Finding("Sheet", Outcome.FIX, "None in view", remedy)
            if Advice.DARK in usual:
                yield Finding("Light", Outcome.FIX, "Too dark", "Turn a light towards the sheet.")
        elif OTHER_CLASSIFIER in usual:
            yield Finding("Sheet", Outcome.FIX, OTHER_CLASSIFIER, "Choose the one named in its caption.")
        elif faults := [each for each in (Advice.NEWER, Advice.WHOLE, Advice.CLOSER) if each in usual]:
            yield Finding("Sheet", Outcome.FIX, f"Found in {share:.0%} of frames", f"{faults[0]}.")
        elif not any(each.aim for each in sightings):
            yield Finding("Sheet", Outcome.FIX, "Its code cannot be read", "Hold it closer, and uncover it.")
        else:
            remedy = "Hold it flat and still, with your fingers off the markers."
            yield Finding.of("Sheet", share >= MIN_SHARE, f"Found in {share:.0%} of frames", remedy)

    def _labels(self) -> Iterator[Finding]:
        """A frame in which only its partner is found counts against a picture."""
        frames = [reading.sightings for reading in self._readings if reading.sightings]
        for topic, (role, wanted, done, remedy) in PICTURES.items():
            seen = [[each for each in frame if each.role is role] for frame in frames]
            aim = next((each.aim for frame in seen for each in frame if each.aim), None)
            if aim is None:
                continue
            right = [[(each.aim or aim).judge(each.label) is wanted for each in frame] for frame in seen]
            share = fmean(fmean(frame or [False]) for frame in right)
            usual = Counter(each.label.name for frame in seen for each in frame).most_common(1)[0][0]
            observed = f"{done} in {share:.0%} of frames, read as {usual}"
            yield Finding.of(topic, share >= MIN_SHARE, observed, f"Fix the points above, or {remedy}.")


def offline_finding(model: str, missing: Sequence[str]) -> Finding:
    if model in missing:
        return Finding("No network", Outcome.FIX, f"{title_of(model)} is not fetched", "Fetch it now.")
    others = f". Not fetched: {', '.join(map(title_of, missing))}" if missing else ""
    return Finding("No network", Outcome.GOOD, f"{title_of(model)} is here{others}")


def _print(sightings: Sequence[Sighting]) -> Iterator[Finding]:
    qualities = [each.found.quality for each in sightings if each.found]
    if not qualities:
        return

    def usual(measure: Callable[[Quality], float]) -> float:
        return median(map(measure, qualities))

    sharp = usual(lambda each: Advice.BLURRED in each.advice) < 0.5
    remedy = "Hold still, wipe the lens, or move back: webcams cannot focus close up."
    yield Finding.of("Focus", sharp, "Sharp" if sharp else "Blurred", remedy)

    if usual(lambda each: Advice.DARK in each.advice) >= 0.5:
        yield Finding("Light", Outcome.FIX, "Too dark", "Turn a light towards the sheet.")
    else:
        even = usual(lambda each: each.paper) < BLEACHED or usual(lambda each: each.patches.deepest_ink) < 0.2
        yield Finding.of("Light", even, "Enough" if even else "Too bright", "Step out of the direct light.")

    ink = usual(lambda each: each.patches.deepest_ink)
    # Above the median, as a reflection may lie on only one picture of a pair.
    glare = float(np.percentile([_glare(each) for each in qualities], 70))
    remedy = "Tilt the sheet, leave the projector's beam, or use matt paper."
    yield Finding.of("Glare", glare < 1, "None" if glare < 1 else "A reflection lies on the sheet", remedy)
    if ink < PALE_INK or glare < 1:  # else the reflection may be what pales it
        observed = "Black is solid" if ink < PALE_INK else "Black is pale"
        yield Finding.of(
            "Toner", ink < PALE_INK, observed, "Print again with toner saving or draft mode off."
        )

    # A clean photo may be grey; a perturbation never is.
    if spreads := [
        each.found.quality.colour for each in sightings if each.found and each.role is Role.ADVERSARIAL
    ]:
        coloured = median(spreads) > COLOURLESS
        yield Finding.of(
            "Colour", coloured, "In colour" if coloured else "Greyscale", "Print again, in colour."
        )


def _glare(quality: Quality) -> float:
    """1 is where it begins to matter."""
    uneven = quality.patches.palest_ink - quality.patches.deepest_ink
    return max(quality.glaring / GLARING_SHARE, uneven / UNEVEN_INK)
