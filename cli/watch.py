from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from cli.options import CorrectColour, Defences, Device, Model, ReadingMode
from cli.terminal import print_json, with_progress
from core.classifiers.description import DEFAULT_CLASSIFIER
from core.errors import FoolprintError

if TYPE_CHECKING:
    from capture.reading import Sighting
    from capture.sources import FrameSource
    from cli.attacks import Chosen
    from core.classifiers.verdicts import Aim


def watch(
    input_: Annotated[
        str,
        Option("--input", metavar="CAMERA|VIDEO", help='A camera\'s number or name, a file, or "rehearsal".'),
    ],
    model: Model = None,
    run: Annotated[
        Path | None, Option("--run", metavar="RUN", help="Use its classifier and its aim.")
    ] = None,
    mode: ReadingMode = "auto",
    correct_colour: CorrectColour = True,
    defences: Defences = None,
    device: Device = "auto",
) -> None:
    """Classify a camera or every frame of a video, printing a line of JSON for each.

    \b
    Example:
      foolprint watch --input 0 --run lion-run
    """
    from capture.reading import FrameReader, Mode
    from capture.sources import Camera, find_source
    from cli.attacks import choose
    from cli.camera import REHEARSAL, readings_of, require_working
    from core.classifiers.prediction import open_predictor
    from core.defences.transforms import defended

    opened = choose(run, model, device) if run else None
    source = _rehearsal(opened, marked=mode != "square") if input_ == REHEARSAL else find_source(input_)
    if isinstance(source, Camera):
        require_working(source)
    predictor = (
        opened.predictor() if opened else with_progress(open_predictor(model or DEFAULT_CLASSIFIER, device))
    )
    aim = opened.aim if opened and opened.aim and opened.aim.fits(predictor.description) else None
    predict = defended(predictor, defences or ())
    read = FrameReader(predictor.description, predict, Mode(mode), correct_colour=correct_colour)
    with closing(readings_of(source, read)) as readings:
        for reading in readings:
            line = {
                "frame": reading.frame.number,
                "seconds": round(reading.frame.seconds, 3),
                "mode": reading.mode,
                "simulated": input_ == REHEARSAL,
                "advice": reading.advice,
                "pictures": [_picture_json(sighting, aim) for sighting in reading.sightings],
            }
            print_json(line, indent=None)


def _rehearsal(chosen: "Chosen | None", *, marked: bool) -> "FrameSource":
    from capture.rehearsal import RehearsalCamera
    from core.sheets.options import Layout, SheetOptions

    if chosen is None or (run := chosen.run) is None or not len(run.gallery):
        raise FoolprintError("The rehearsal camera needs --run, and films the first picture kept with it.")
    examples = [(run.manifest.gallery.names[0], chosen.examples([run.gallery[0]], 1)[0])]
    return RehearsalCamera(
        SheetOptions(Layout.MARKED if marked else Layout.PAPER).pages(examples, chosen.attack)[0]
    )


def _picture_json(sighting: "Sighting", run_aim: "Aim | None") -> dict[str, object]:
    from capture.trials.trial import key_of
    from cli.reports import guesses_json

    aim = sighting.aim if sighting.found else run_aim
    picture = {
        **guesses_json(sighting.guesses),
        "role": sighting.role,
        "verdict": aim and aim.judge(sighting.label),
    }
    if sighting.found:
        picture["corners"] = sighting.found.corners.astype(float).round(1).tolist()
    if sighting.code:
        picture |= {"print": key_of(sighting.code.print_id), "refined": sighting.is_refined}
    return picture
