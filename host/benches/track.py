"""The reference track: the analytic model's speed, the forward map's error, and the plans.

python track.py MELTMAP SHARED [analytic] [map] [plans]

SHARED holds peers/eagar_tsai.py. It needs numpy and scipy.
"""

import argparse
import importlib
import io
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
REPORTING = [2.0, 4.0, 6.0, 8.0, 10.0]
BETWEEN = [1.1, 1.4, 1.8, 2.3, 3.0, 3.6, 4.5, 5.0, 7.0, 9.0]


@dataclass
class Meltmap:
    """The binary, run on one thread in a scratch folder."""

    binary: Path
    folder: Path
    cpu_s: float = 0.0

    def run(self, arguments: str) -> str:
        command = [str(self.binary), *arguments.split(), "--threads", "1"]
        before = os.times()
        done = subprocess.run(command, cwd=self.folder, check=True, capture_output=True, text=True)
        self.cpu_s = sum(os.times()[2:4]) - sum(before[2:4])
        return done.stdout

    def column(self, arguments: str, name: str) -> Array:
        return np.asarray(np.genfromtxt(io.StringIO(self.run(arguments)), delimiter=",", names=True)[name])

    def job(self, **values: object) -> None:
        """Writes the reference job with the last line of each key replaced."""
        text = self.run("init track")
        for key, value in values.items():
            line = list(re.finditer(rf"^{key} = .*$", text, re.MULTILINE))[-1]
            text = f"{text[: line.start()]}{key} = {value}{text[line.end() :]}"
        (self.folder / "job.toml").write_text(text)

    def points(self, rows: Array) -> None:
        header = ",".join(["power_w", "speed_mm_s", "time_s"][: rows.shape[1]])
        np.savetxt(self.folder / "points.csv", rows, "%.9g", ",", header=header, comments="")


def process_points(count: int) -> Array:
    return np.random.default_rng(7).uniform([300, 0.1], [1300, 1.5], (count, 2))


def analytic(meltmap: Meltmap, shared: Path) -> None:
    sys.path.insert(0, str(shared / "peers"))
    peer = importlib.import_module("eagar_tsai")
    points = process_points(20_000)
    start = time.process_time()
    cases = [peer.Case(power, speed / 1e3) for power, speed in points[:40]]
    pools = [peer.pool_mm(case, seconds) for case in cases for seconds in REPORTING]
    theirs = (time.process_time() - start) / len(pools)
    # The peer's 32 nodes are too few for the shallowest pools.
    depths = np.array([peer.pool_mm(case, seconds, 1000)[0] for case in cases for seconds in REPORTING])
    meltmap.job()
    meltmap.points(points)
    own = meltmap.column("simulate job.toml --fidelity low --points points.csv", "depth_mm")
    ours, difference = meltmap.cpu_s / len(own), np.max(np.abs(own[: len(depths)] / depths - 1))
    print(f"a pool: {ours * 1e6:.1f} µs, the peer {theirs * 1e6:.0f} µs, ratio {theirs / ours:.0f}")
    print(f"depths differ by at most {difference:.1e} of their size")


def forward_map(meltmap: Meltmap, designs: int) -> None:
    points = process_points(100)
    meltmap.points(points)
    truths = []
    for times in REPORTING, BETWEEN:
        meltmap.job(times_s=times)
        truths.append(meltmap.column("simulate job.toml --fidelity high --points points.csv", "depth_mm"))
    print("high_fidelity_runs,statistic,rmse_at_instants_mm,rmse_between_mm,rmse_at_10_s_mm,coverage")
    for runs in 10, 40:
        scores = []
        for seed in range(1, designs + 1):
            meltmap.job(seed=seed, high_fidelity_runs=runs)
            meltmap.run("train job.toml --out model.bin")
            errors, covered = [], []
            for times, truth in zip([REPORTING, BETWEEN], truths):
                meltmap.points(np.array([[*point, instant] for point in points for instant in times]))
                mean, low, high = (
                    meltmap.column("predict model.bin --points points.csv", f"depth_mm{end}")
                    for end in ("", "_low", "_high")
                )
                errors.append(mean - truth)
                covered.append(np.mean((low <= truth) & (truth <= high)))
            errors.append(errors[0][len(REPORTING) - 1 :: len(REPORTING)])
            scores.append([*(np.sqrt(np.mean(own**2)) for own in errors), covered[0]])
        for name, row in ("median", np.median(scores, axis=0)), ("largest", np.max(scores, axis=0)):
            print(runs, name, *(f"{value:.2g}" for value in row), sep=",", flush=True)


def plans(meltmap: Meltmap) -> None:
    print("depth_mm,runs,cpu_s,picks_max_error_mm,verified_max_error_mm,max_error_on_finer_cells_mm")
    for depth in 0.7, 1.0, 1.3:
        meltmap.job(depth_mm=depth)
        meltmap.run(f"run job.toml --out {depth}")
        cpu_s, summary = meltmap.cpu_s, json.loads((meltmap.folder / f"{depth}/summary.json").read_text())
        meltmap.job(times_s=np.linspace(1, 10, 181).round(2).tolist())
        finer = meltmap.column(f"simulate job.toml --fidelity high --refine 2 --schedule {depth}/schedule.csv", "depth_mm")
        errors = [summary[key]["max_error_mm"] for key in ("picks_in_sequence", "verified")]
        errors.append(np.max(np.abs(finer - depth)))
        print(depth, summary["high_fidelity_runs"], f"{cpu_s:.1f}", *(f"{error:.4f}" for error in errors), sep=",")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("meltmap", type=Path)
    parser.add_argument("shared", type=Path)
    parser.add_argument("parts", nargs="*", default=["analytic", "map", "plans"])
    parser.add_argument("--designs", type=int, default=10)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        meltmap = Meltmap(arguments.meltmap.resolve(), Path(folder))
        parts = {
            "analytic": lambda: analytic(meltmap, arguments.shared),
            "map": lambda: forward_map(meltmap, arguments.designs),
            "plans": lambda: plans(meltmap),
        }
        for part in arguments.parts:
            parts[part]()


if __name__ == "__main__":
    main()
