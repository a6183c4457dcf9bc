"""Keeping the screen from sleeping."""

import time

from core.errors import FoolprintError
from core.jobs import Job, Progress


def stay_awake() -> Job[None]:
    """Until the job is stopped."""
    from wakepy import keep  # slow to import

    with keep.presenting(on_fail="pass") as mode:
        if not mode.active:
            raise FoolprintError(
                "This desktop would not keep the screen awake. Switch its sleep off yourself."
            )
        while True:
            yield Progress("Keeping the screen awake")
            time.sleep(0.2)
