from contextlib import closing
from typing import Annotated

from typer import Exit, Option

from cli.options import Device, Json, Model
from cli.terminal import print_json, tell, with_progress
from core.classifiers.description import DEFAULT_CLASSIFIER

PATIENCE_SECONDS = 30  # for a sheet to be held up


def check(
    input_: Annotated[
        str, Option("--input", metavar="CAMERA|VIDEO", help="A camera's number or name, or a file.")
    ] = "0",
    model: Model = None,
    device: Device = "auto",
    json: Json = False,
) -> None:
    """Check the camera, the light and a marked print before a talk. Exits with 1 unless all is well.

    \b
    Example:
      foolprint check --input 0
    """
    from dataclasses import asdict

    from capture.checkup import Checkup, Outcome, offline_finding
    from capture.reading import FrameReader, Mode
    from capture.sources import Camera, find_source
    from cli.camera import readings_of, require_working
    from core.classifiers.prediction import open_predictor
    from core.offline import missing_classifiers

    source = find_source(input_)
    if isinstance(source, Camera):
        require_working(source)
        tell("Hold up a marked sheet, as you will in the talk.")
    predictor = with_progress(open_predictor(model or DEFAULT_CLASSIFIER, device))
    checkup = Checkup()
    with closing(readings_of(source, FrameReader(predictor.description, predictor, Mode.MARKED))) as readings:
        for reading in readings:
            checkup.add(reading)
            if checkup.has_seen_enough or reading.frame.seconds > PATIENCE_SECONDS:
                break
    findings = [
        *checkup.findings(),
        offline_finding(predictor.description.identity.name, missing_classifiers()),
    ]
    if json:
        print_json([asdict(finding) for finding in findings])
    else:
        for finding in findings:
            print(f"{finding.outcome.upper():8}{finding.topic}: {finding.words}")
    if any(finding.outcome is not Outcome.GOOD for finding in findings):
        raise Exit(1)
