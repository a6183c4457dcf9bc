"""Readings calmed for an audience. Trials and `watch` take the raw ones."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, replace

from capture.presence import Presence
from capture.reading import Mode, Reading, Sighting
from core.classifiers.description import Label
from core.classifiers.verdicts import Aim, Guess
from core.sheets.code import Role

MEMORY_SECONDS = 0.3  # of the running average
HOLD_SECONDS = 0.4  # a marked picture that is lost for less keeps its verdict
TAKEOVER = 1.25  # how many times the shown label's confidence another needs to replace it
SURE = 0.8
GUESSES = 5


@dataclass(frozen=True)
class _Track:
    shown: Sighting
    confidences: dict[Label, float]
    seen_at: float


class Steadier:
    """Its reading has no sightings while nothing is in view."""

    def __init__(self) -> None:
        self._presence = Presence()
        self._tracks: dict[tuple[Role | None, int], _Track] = {}
        self._last: Reading | None = None

    def __call__(self, reading: Reading, aim: Aim | None) -> Reading:
        now, tracks, counts = reading.frame.arrived, {}, Counter[Role | None]()
        for sighting in reading.sightings:
            key = sighting.role, counts[sighting.role]
            counts[sighting.role] += 1
            tracks[key] = _follow(self._tracks.get(key), sighting, now)
        recent = {key: track for key, track in self._tracks.items() if now - track.seen_at < HOLD_SECONDS}
        if marked := {key: track for key, track in (recent | tracks).items() if track.shown.found}:
            tracks, reading = marked, replace(reading, mode=Mode.MARKED)
        elif tracks and self._is_empty(tracks[None, 0].shown, aim, now):
            tracks = {}  # or the room's label would linger when something comes into view
        self._tracks = tracks
        self._last = replace(reading, sightings=tuple(track.shown for track in tracks.values()))
        return self._last

    def learn_the_room(self) -> None:
        """The latest frame shows it empty."""
        if self._last:
            self._presence.learn(self._last.frame.pixels)

    def forget_verdicts(self) -> None:
        """Another classifier has taken over. The room is the same."""
        self._tracks, self._last = {}, None

    def _is_empty(self, sighting: Sighting, aim: Aim | None, now: float) -> bool:
        best = sighting.guesses[0]
        expected = bool(aim and best.label.index in aim.indices)
        return self._presence.is_empty(sighting.crop, now, expected=expected, sure=best.confidence >= SURE)


def _follow(track: _Track | None, sighting: Sighting, now: float) -> _Track:
    fresh = {guess.label: guess.confidence for guess in sighting.guesses}
    if track is None or (sighting.code and track.shown.code not in (None, sighting.code)):
        return _Track(sighting, fresh, now)
    kept = math.exp(-(now - track.seen_at) / MEMORY_SECONDS)
    confidences = defaultdict(float, {label: kept * value for label, value in track.confidences.items()})
    for label, value in fresh.items():
        confidences[label] += (1 - kept) * value
    advantage = {track.shown.label: TAKEOVER}
    ranked = sorted(confidences, key=lambda label: -confidences[label] * advantage.get(label, 1))
    guesses = tuple(Guess(label, confidences[label]) for label in ranked[:GUESSES])
    if sighting.found and sighting.code is None:  # a thumb is over the code, which has not changed
        found = replace(sighting.found, code=track.shown.code)
        sighting = replace(sighting, found=found, aim=track.shown.aim)
    remembered = {label: confidences[label] for label in ranked[: 4 * GUESSES]}
    return _Track(replace(sighting, guesses=guesses), remembered, now)
