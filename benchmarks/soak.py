"""Live for half an hour, presenting a marked sheet: memory and latency must stay flat. It needs a display."""

import argparse
import subprocess
import time

import numpy as np
import psutil

from benchmarks.driving import as_video, fresh_home, pause, shown_window, until
from benchmarks.pairs import FOOLPRINT
from core.sheets.options import Layout

PARTS = 6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    seconds = 60 * parser.parse_args().minutes / PARTS
    with fresh_home() as scratch:
        subprocess.run([*FOOLPRINT, "fetch", "--default"], check=True)
        with shown_window() as window:
            window.print.arrangement.choose((Layout.MARKED, 1))
            until(lambda: window.sheets.pages)
            live, delays = window.live, list[float]()
            window.go_to(live)
            live.stream.watch(as_video(window.sheets.pages[0], scratch / "sheet.avi"))
            live.presenter.present(True)
            pause(5)
            live.shown.connect(lambda reading: delays.append(time.perf_counter() - reading.frame.arrived))
            for part in range(1, PARTS + 1):
                pause(seconds)
                processes = [psutil.Process(), *psutil.Process().children()]
                megabytes = sum(each.memory_info().rss for each in processes) / 1e6
                median, slow = 1000 * np.percentile(delays, (50, 95))
                print(
                    f"{part * seconds / 60:g} min: {megabytes:.0f} MB, {sum(p.num_fds() for p in processes)} "
                    f"open files, {len(delays) / seconds:.1f} verdicts a second, {median:.0f} ms to a "
                    f"verdict, 95th percentile {slow:.0f}",
                    flush=True,
                )
                delays.clear()


if __name__ == "__main__":
    main()
