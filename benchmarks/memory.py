"""Peak memory of the paper recipe on VGG-16, with some pictures and with ten times as many. Linux only."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from benchmarks.pairs import FOOLPRINT, PAIRS
from core.images.folders import require_pictures

PAIR = PAIRS["P2"]


def peak_gigabytes(count: int) -> float:
    """Two iterations: one of each phase, which is all that memory depends on."""
    with tempfile.TemporaryDirectory() as scratch:
        command = [*FOOLPRINT, "train", "--model", "vgg16.tv_in1k", "--recipe", "paper", "--iterations", "2"]
        command += ["--target", PAIR.target, "--device", "cpu", "--out", f"{scratch}/run"]
        for option, places in (("source", PAIR.inputs.sources), ("others", PAIR.inputs.others)):
            Path(scratch, option).mkdir()
            for file in require_pictures(places)[:count]:
                shutil.copy(file.path, Path(scratch, option))
            command += [f"--{option}", f"{scratch}/{option}"]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
    return usage.ru_maxrss * 1024 / 1e9


if __name__ == "__main__":
    for count in (60, 600):
        print(f"{count} source and {count} other pictures: {peak_gigabytes(count):.2f} GB", flush=True)
