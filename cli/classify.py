from collections.abc import Sequence

from cli.options import Defences, Device, Json, Model, Pictures
from cli.terminal import print_json, with_progress
from core.classifiers.description import DEFAULT_CLASSIFIER


def classify(
    pictures: Pictures,
    model: Model = None,
    defences: Defences = None,
    device: Device = "auto",
    json: Json = False,
) -> None:
    """Say what the classifier sees in each picture.

    \b
    Example:
      foolprint classify fooled --model resnet50.tv_in1k
    """
    import numpy as np

    from cli.pictures import in_batches
    from cli.reports import guesses_json
    from core.classifiers.prediction import open_predictor
    from core.classifiers.verdicts import top_guesses
    from core.defences.transforms import defended
    from core.images.folders import PictureFile, require_pictures
    from core.images.pixels import Pixels

    files = require_pictures(pictures)
    predictor = with_progress(open_predictor(model or DEFAULT_CLASSIFIER, device))
    predict, answers = defended(predictor, defences or ()), []

    def answer(read: Sequence[PictureFile], cleans: Sequence[Pixels]) -> None:
        for file, logits in zip(read, predict(np.stack(cleans)), strict=True):
            answers.append((file.path, top_guesses(logits, predictor.description)))

    in_batches(files, predictor.description.side, "Classifying", answer)
    if json:
        print_json([{"path": str(path), **guesses_json(guesses)} for path, guesses in answers])
        return
    for path, (best, *_) in answers:
        print(f"{path}: {best.label.name} ({best.confidence:.0%})")
