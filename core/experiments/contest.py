"""Who takes part in the AdvFoolGen paper's experiments, and how much work each effort gives them."""

from dataclasses import dataclass
from enum import StrEnum

from core.advfoolgen import records
from core.baselines.rivals import Rival
from core.effects import Effect
from core.experiments.report import Value, rate_columns
from core.luta.settings import Effort

SECTION = "AdvFoolGen"


class Contender(StrEnum):
    ADVFOOLGEN = "AdvFoolGen"
    QUERY_ONLY = "AdvFoolGen, query-only"
    CONTROL = records.CONTROL
    FGSM = "FGSM"
    I_FGSM = "I-FGSM"
    DEEPFOOL = "DeepFool"
    CARLINI_WAGNER = "Carlini-Wagner"
    GAP = "GAP"

    @property
    def rival(self) -> Rival | None:
        return Rival.__members__.get(self.name)

    @property
    def has_epochs(self) -> bool:
        """It comes back with another epoch's generator, where a rival adapts to the defended classifier."""
        return self.rival is None and self is not Contender.GAP


@dataclass(frozen=True, kw_only=True)
class Preset:
    """Counts of pictures are for 32 px. Larger pictures get fewer."""

    generator_epochs: int
    adapting_epochs: int  # GAP's, against a defended classifier
    attacked: int  # training pictures that the defender gets attack images of
    tested: int
    search_steps: int
    retraining_epochs: float
    adversarial_epochs: float
    adversarial_steps: int


PRESETS = {
    effort: Preset(
        generator_epochs=epochs[0],
        adapting_epochs=epochs[1],
        attacked=pictures[0],
        tested=pictures[1],
        search_steps=steps[0],
        adversarial_steps=steps[1],
        retraining_epochs=passes[0],
        adversarial_epochs=passes[1],
    )
    for effort, epochs, pictures, steps, passes in (
        (Effort.QUICK, (4, 1), (500, 200), (20, 3), (0.5, 1)),
        (Effort.STANDARD, (10, 3), (4000, 1000), (40, 7), (1, 3)),
        (Effort.THOROUGH, (20, 10), (10_000, 1000), (200, 10), (3, 10)),
    )
}


def effect_columns(effect: Effect) -> dict[str, Value]:
    likeness = effect.likeness
    return {
        **rate_columns("Fooling", effect.error),
        **(rate_columns("Top-5 fooling", effect.top5_error) if effect.top5_error else {}),
        **(rate_columns("Detected", effect.detected) if effect.detected else {}),
        "l2": likeness.l2,
        "PSNR dB": likeness.psnr,
        "SSIM": likeness.ssim,
    }
