import queue
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from cli.options import Device, Model
from cli.terminal import print_json, tell, with_progress
from core.classifiers.description import DEFAULT_CLASSIFIER

if TYPE_CHECKING:
    from capture.reading import FrameReader, Reading
    from capture.sources import Camera


def watch(
    input_: Annotated[
        str, Option("--input", metavar="CAMERA|VIDEO", help="A camera's number or name, or a file.")
    ],
    model: Model = None,
    run: Annotated[
        Path | None, Option("--run", metavar="RUN", help="Use its classifier, and add verdicts.")
    ] = None,
    mode: Annotated[Literal["auto", "square"], Option(help="square: the frame's central square.")] = "auto",
    device: Device = "auto",
) -> None:
    """Classify a camera or every frame of a video, printing a line of JSON for each.

    \b
    Example:
      foolprint watch --input 0 --run lion-run
    """
    from capture.reading import FrameReader
    from capture.sources import Camera, find_source
    from cli.reports import guesses_json
    from core.classifiers.prediction import open_predictor
    from core.runs.store import read_manifest

    source = find_source(input_)
    manifest = read_manifest(run) if run else None
    if isinstance(source, Camera):
        source.ask_permission()
        next(source.frames())  # fail now if there is no camera; one that is lost later is waited for
    name = model or (manifest.classifier.name if manifest else DEFAULT_CLASSIFIER)
    predictor = with_progress(open_predictor(name, device))
    read = FrameReader(predictor.description, predictor)
    for reading in _live(source, read) if isinstance(source, Camera) else map(read, source.frames()):
        pictures = [
            {**guesses_json(sighting.guesses), "role": None}
            | ({"verdict": manifest.aim.judge(sighting.guesses[0].label)} if manifest else {})
            for sighting in reading.sightings
        ]
        frame = {"frame": reading.frame.number, "seconds": round(reading.frame.seconds, 3), "mode": "square"}
        print_json({**frame, "pictures": pictures}, indent=None)


def _live(camera: "Camera", read: "FrameReader") -> Iterator["Reading"]:
    from capture.pipeline import LivePipeline

    readings: queue.Queue[Reading] = queue.Queue(maxsize=1)
    pipeline = LivePipeline(camera, read, on_frame=lambda _: None, on_reading=readings.put, on_trouble=tell)
    try:
        while True:
            yield readings.get()
    finally:
        pipeline.stop(wait_seconds=0.5)
