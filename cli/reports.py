"""Results as JSON."""

from collections.abc import Sequence
from dataclasses import asdict, fields

from core.classifiers.accuracy import Accuracy
from core.classifiers.verdicts import Guess
from core.metrics import Rate, Results


def results_json(results: Results | None) -> dict[str, object]:
    return rates_json({field.name: getattr(results, field.name, None) for field in fields(Results)})


def accuracy_json(accuracy: Accuracy | None) -> dict[str, object]:
    rates = {"accuracy": accuracy.top1 if accuracy else None, "top5": accuracy.top5 if accuracy else None}
    return rates_json(rates) | {"confusion": accuracy and accuracy.confusion}


def rates_json(rates: dict[str, Rate | None]) -> dict[str, object]:
    """Each as a share or null, and under "details" its count and 95% interval."""
    details = {name: rate and {**asdict(rate), "interval": rate.interval} for name, rate in rates.items()}
    return {**{name: rate and rate.value for name, rate in rates.items()}, "details": details}


def guesses_json(guesses: Sequence[Guess]) -> dict[str, object]:
    top = [
        {"index": g.label.index, "label": g.label.name, "confidence": round(g.confidence, 6)} for g in guesses
    ]
    return {**top[0], "top": top}
