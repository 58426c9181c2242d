"""The reference track: the analytic model's speed, the forward map's error, and the plans.

python track.py MELTMAP SHARED [analytic] [map] [plans]

SHARED holds peers/eagar_tsai.py. It needs numpy and scipy.
"""

import argparse
import importlib
import json
import re
import sys
import time
from pathlib import Path

import numpy as np
from harness import Array, Meltmap

REPORTING = [2.0, 4.0, 6.0, 8.0, 10.0]
BETWEEN = [1.1, 1.4, 1.8, 2.3, 3.0, 3.6, 4.5, 5.0, 7.0, 9.0]


def write_job(meltmap: Meltmap, **values: object) -> None:
    """The reference job, with the line of each key replaced."""
    text = meltmap.run("init track").stdout
    for key, value in values.items():
        text = re.sub(rf"(?m)^{key} = .*$", f"{key} = {value}", text)
    meltmap.write("job.toml", text)


def write_points(meltmap: Meltmap, rows: Array) -> None:
    header = ",".join(["power_w", "speed_mm_s", "time_s"][: rows.shape[1]])
    np.savetxt(
        meltmap.folder / "points.csv", rows, "%.9g", ",", header=header, comments=""
    )


def simulate(meltmap: Meltmap, options: str) -> Array:
    return np.asarray(
        meltmap.run(f"simulate job.toml --fidelity high {options}").table()["depth_mm"]
    )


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
    depths = np.array(
        [
            peer.pool_mm(case, seconds, 1000)[0]
            for case in cases
            for seconds in REPORTING
        ]
    )
    write_job(meltmap)
    write_points(meltmap, points)
    outcome = meltmap.run("simulate job.toml --fidelity low --points points.csv")
    own = outcome.table()["depth_mm"]
    ours, difference = (
        outcome.cpu_s / len(own),
        np.max(np.abs(own[: len(depths)] / depths - 1)),
    )
    print(
        f"a pool: {ours * 1e6:.1f} µs, the peer {theirs * 1e6:.0f} µs, ratio {theirs / ours:.0f}"
    )
    print(f"depths differ by at most {difference:.1e} of their size")


def forward_map(meltmap: Meltmap, designs: int) -> None:
    points = process_points(100)
    write_points(meltmap, points)
    truths = []
    for times in REPORTING, BETWEEN:
        write_job(meltmap, times_s=times)
        truths.append(simulate(meltmap, "--points points.csv"))
    print(
        "high_fidelity_runs,statistic,rmse_at_instants_mm,rmse_between_mm,rmse_at_10_s_mm,coverage"
    )
    for runs in 10, 40:
        scores = []
        for seed in range(1, designs + 1):
            write_job(meltmap, seed=seed, high_fidelity_runs=runs)
            meltmap.run("train job.toml --out model.bin")
            errors, covered = [], []
            for times, truth in zip([REPORTING, BETWEEN], truths):
                write_points(
                    meltmap,
                    np.array(
                        [[*point, instant] for point in points for instant in times]
                    ),
                )
                table = meltmap.run("predict model.bin --points points.csv").table()
                mean, low, high = (
                    table[f"depth_mm{end}"] for end in ("", "_low", "_high")
                )
                errors.append(mean - truth)
                covered.append(np.mean((low <= truth) & (truth <= high)))
            errors.append(errors[0][len(REPORTING) - 1 :: len(REPORTING)])
            scores.append([*(np.sqrt(np.mean(own**2)) for own in errors), covered[0]])
        for name, row in (
            ("median", np.median(scores, axis=0)),
            ("largest", np.max(scores, axis=0)),
        ):
            print(runs, name, *(f"{value:.2g}" for value in row), sep=",", flush=True)


def plans(meltmap: Meltmap) -> None:
    print(
        "depth_mm,runs,cpu_s,picks_max_error_mm,verified_max_error_mm,max_error_on_finer_cells_mm"
    )
    for depth in 0.7, 1.0, 1.3:
        write_job(meltmap, depth_mm=depth)
        cpu_s = meltmap.run(f"run job.toml --out {depth}").cpu_s
        summary = json.loads(meltmap.read(f"{depth}/summary.json"))
        write_job(meltmap, times_s=np.linspace(1, 10, 181).round(2).tolist())
        finer = simulate(meltmap, f"--refine 2 --schedule {depth}/schedule.csv")
        errors = [
            summary[key]["max_error_mm"] for key in ("picks_in_sequence", "verified")
        ]
        errors.append(np.max(np.abs(finer - depth)))
        print(
            depth,
            summary["high_fidelity_runs"],
            f"{cpu_s:.1f}",
            *(f"{error:.4f}" for error in errors),
            sep=",",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("meltmap", type=Path)
    parser.add_argument("shared", type=Path)
    parser.add_argument("parts", nargs="*", default=["analytic", "map", "plans"])
    parser.add_argument("--designs", type=int, default=10)
    arguments = parser.parse_args()
    meltmap = Meltmap(arguments.meltmap)
    parts = {
        "analytic": lambda: analytic(meltmap, arguments.shared),
        "map": lambda: forward_map(meltmap, arguments.designs),
        "plans": lambda: plans(meltmap),
    }
    for part in arguments.parts:
        parts[part]()


if __name__ == "__main__":
    main()
