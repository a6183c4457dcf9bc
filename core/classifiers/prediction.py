"""Classifying as fast as this machine can, from the first picture on."""

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from core.classifiers.description import Description
from core.classifiers.devices import known_to_be_cpu
from core.classifiers.exporting import export_in_background, export_path
from core.classifiers.installed import Installed, install
from core.classifiers.onnx_model import OnnxModel
from core.classifiers.verdicts import Predict
from core.images.pixels import Logits, Pixels
from core.jobs import Job, Progress, finish
from core.worker import Stopped


class Predictor:
    """On a CPU it answers with torch until the ONNX export is ready, then changes over unnoticed."""

    def __init__(self, installed: Installed, device: str) -> None:
        self.description = installed.description
        # The user's own code may change without its weights changing, so no export of it is kept.
        self._export = export_path(installed) if installed.folder else None
        self._awaiting_export = False
        self._loading: Future[OnnxModel] | None = None
        self._predict: Predict
        if known_to_be_cpu(device) and self._export and self._export.exists():
            self._predict = OnnxModel(self._export)
            return
        from core.classifiers.loading import load_installed

        classifier = load_installed(installed, device)
        self._predict = classifier.logits
        if self._export and classifier.device.type == "cpu":
            self._awaiting_export = True
            export_in_background(installed)

    @property
    def accelerated(self) -> bool:
        return isinstance(self._predict, OnnxModel)

    def __call__(self, pictures: Pixels) -> Logits:
        if self._awaiting_export and self._export and self._export.exists():
            self._awaiting_export = False
            self._loading = ThreadPoolExecutor(1).submit(OnnxModel, self._export)
        if self._loading and self._loading.done():
            self._predict, self._loading = self._loading.result(), None
        return self._predict(pictures)


def open_predictor(name: str, device: str) -> Job[Predictor]:
    installed = yield from install(name)
    yield Progress("Loading the classifier")
    return Predictor(installed, device)


# In a worker process, the predictor that stays loaded between calls.
_resident: dict[tuple[str, str], Predictor] = {}


def resident(name: str, device: str) -> Job[Predictor]:
    known = _resident.get((name, device))
    # A folder may have been taught anew.
    if not known or (Path(name).is_dir() and known.description != (yield from install(name)).description):
        predictor = yield from open_predictor(name, device)
        _resident.clear()
        _resident[name, device] = predictor
    return _resident[name, device]


def keep_loaded(name: str, device: str) -> Job[Description]:
    _resident.clear()
    return (yield from resident(name, device)).description


def resident_logits(name: str, device: str, pictures: Pixels) -> Logits:
    if _resident and (name, device) not in _resident:  # asked just before another was chosen
        raise Stopped
    return (_resident.get((name, device)) or finish(resident(name, device)))(pictures)
