import time
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from cli.options import CorrectColour, Device, Draw, Epoch, Json, Model, Noise, ReadingMode, Refine, Strength
from cli.terminal import print_json, tell, with_progress
from core.classifiers.description import DEFAULT_CLASSIFIER
from core.errors import FoolprintError

if TYPE_CHECKING:
    from capture.sources import Camera
    from capture.trials.guide import Guide
    from capture.trials.results import TrialResults

RECORDING = "recording"


def trial(
    input_: Annotated[
        str,
        Option(
            "--input", metavar="WHAT", help='A camera, "rehearsal", a recording, a photo folder or a video.'
        ),
    ],
    pictures: Annotated[
        list[str] | None, Argument(metavar="[PICTURE]...", help="What was printed. Default: the run's own.")
    ] = None,
    run: Annotated[Path | None, Option("--run", metavar="RUN", help="The run that made the prints.")] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A new folder for the CSV and the PDF report.")
    ] = None,
    record: Annotated[bool, Option("--record", help="Also keep the frames, in DIR/recording.")] = False,
    model: Model = None,
    epoch: Epoch = None,
    noise: Noise = None,
    draw: Draw = None,
    mode: ReadingMode = "auto",
    correct_colour: CorrectColour = True,
    refine: Refine = False,
    strength: Strength = 1.0,
    device: Device = "auto",
    json: Json = False,
) -> None:
    """Measure prints through a camera, or score photos or a recording of them.

    With a camera, marked sheets advance by themselves and Ctrl-C finishes early; --mode square asks for each
    print in turn. Give the same PICTUREs, --refine and --strength as `sheet` was given.

    \b
    Example:
      foolprint trial --input 0 --run lion-run lion.jpg --out lion-trial --record
    """
    from capture.reading import Mode
    from capture.sources import Camera, find_source
    from capture.trials import scoring
    from capture.trials.guide import FRAMES_PER_SHOWING, Guide
    from capture.trials.recording import Recorder
    from capture.trials.results import conclude
    from capture.trials.trial import Trial, prints_of
    from cli.attacks import choose
    from cli.camera import REHEARSAL, require_working
    from core.classifiers.prediction import open_predictor
    from core.files import require_writable_folder
    from core.images.folders import require_pictures
    from core.sheets.code import Role
    from core.sheets.options import Layout, SheetOptions

    simulated = input_ == REHEARSAL
    from_files = not simulated and Path(input_).exists()
    if record and (out is None or from_files):
        raise FoolprintError("--record needs --out, and a camera to record.")
    if run is None and (pictures or simulated or (mode == "square" and not from_files)):
        raise FoolprintError("This trial needs --run, the run that made the prints.")
    if out:
        require_writable_folder(out)
    camera = None if simulated or from_files else find_source(input_)
    if isinstance(camera, Camera):
        require_working(camera)
    opened = choose(run, model, device, refine=refine, epoch=epoch, noise=noise, draw=draw) if run else None
    prints = []
    if opened:
        files = require_pictures(pictures) if pictures else []
        prints = prints_of(opened.named_examples(files, strength))
    predictor = (
        opened.predictor() if opened else with_progress(open_predictor(model or DEFAULT_CLASSIFIER, device))
    )
    judge = scoring.Judge(predictor.description, predictor, correct_colour)

    if from_files:
        aim = opened.aim if opened else None
        done = with_progress(scoring.score_files(Path(input_), judge, Mode(mode), prints, aim))
    else:
        layout = Layout.PAPER if mode == "square" else Layout.MARKED
        done = Trial(judge.reader(Mode.suiting(layout)), prints, simulated=simulated)
        recorder = Recorder(out / RECORDING, done) if record and out else None
        if isinstance(camera, Camera):
            _lead(Guide(done, tuple(Role), recorder), camera)
        elif opened:
            options = SheetOptions(layout)
            with_progress(
                scoring.rehearse(done, opened.attack, options, FRAMES_PER_SHOWING, recorder=recorder)
            )
    done.note_training_pictures(opened.run if opened else None)
    results = conclude(done)
    _report(results, json)
    if out:
        from gui.trial_report import save_report

        with_progress(save_report(results, out))
        tell(f"Saved in {out}")


def _lead(guide: "Guide", camera: "Camera") -> None:
    from cli.camera import live_readings

    said = ""
    try:
        with closing(live_readings(camera, guide.read)) as readings:
            while not guide.finished:
                if guide.awaits_user:
                    tell(f"{guide.prompt} Then press Enter, or type s and Enter to skip it.")
                    guide.skip() if input().strip() == "s" else guide.ready(time.perf_counter())
                    continue
                advice = next(readings).advice
                if (now := " ".join((guide.prompt, *advice))) != said and not (
                    guide.finished or guide.awaits_user
                ):
                    tell(said := now)
    except (KeyboardInterrupt, EOFError):
        tell("Finishing with what has been seen.")
    guide.end()


def _report(results: "TrialResults", json: bool) -> None:
    from capture.trials.results import METRICS

    if not results.prints:
        raise FoolprintError("No print was seen, so there is nothing to report.")
    overall = {metric: results.overall(metric) for metric in METRICS}
    if not json:
        print(results.conditions)
        for metric, found in overall.items():
            print(
                f"  {METRICS[metric]}: "
                + (f"{found.share:.0%} ({found.detail})" if found else "nothing to measure")
            )
        print(*results.notes, sep="\n", end="\n" * bool(results.notes))
        return
    prints = [
        {"name": result.print.name, "refined": result.print.refined}
        | {"frames": {"clean": len(result.clean.labels), "adversarial": len(result.adversarial.labels)}}
        | {metric: found and found.value for metric, found in result.rates.items()}
        for result in results.prints
    ]
    print_json(
        {
            name: getattr(results, name)
            for name in ("classifier", "mode", "simulated", "colour_corrected", "notes")
        }
        | {metric: found and found.share for metric, found in overall.items()}
        | {"details": {m: f and {"prints": f.prints, "interval": f.interval} for m, f in overall.items()}}
        | {"prints": prints}
    )
