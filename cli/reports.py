"""Results as JSON."""

from collections.abc import Sequence
from dataclasses import asdict, fields

from core.classifiers.verdicts import Guess
from core.metrics import Results


def results_json(results: Results | None) -> dict[str, object]:
    """Each metric as a share or null, and under "details" its count and 95% interval."""
    rates = {field.name: getattr(results, field.name, None) for field in fields(Results)}
    details = {name: rate and {**asdict(rate), "interval": rate.interval} for name, rate in rates.items()}
    return {**{name: rate and rate.value for name, rate in rates.items()}, "details": details}


def guesses_json(guesses: Sequence[Guess]) -> dict[str, object]:
    top = [
        {"index": g.label.index, "label": g.label.name, "confidence": round(g.confidence, 6)} for g in guesses
    ]
    return {**top[0], "top": top}
