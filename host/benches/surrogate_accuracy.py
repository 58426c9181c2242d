"""Error, coverage and predictive density beside emukit and SMT, over seeded designs.

python surrogate_accuracy.py MELTMAP SHARED KEPT [--designs N] [--problems NAME...]
"""

import argparse
import os
import re
import tempfile
from functools import cache
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from surrogate_command import Command
from surrogate_peers import PEERS, Scores, kept, score
from surrogate_problems import PROBLEMS, Array, Function, Problem, Sample

# The starts of emukit and of SMT, which take up to 15 s each on the larger problems.
STARTS = {
    "forrester": (5, 10),
    "currin": (5, 10),
    "borehole": (2, 3),
    "hartmann6": (1, 1),
    "track10": (5, 10),
    "track40": (5, 10),
}
TRACK_SPACE = [(300.0, 1300.0), (0.1, 1.5)]


@cache
def track_job(command: Command) -> str:
    command.run("init track")
    return (command.folder / "out.csv").read_text()


def track_depth(command: Command, fidelity: str) -> Function:
    """The reference track's depth at 10 s."""

    def depth(points: Array) -> Array:
        (command.folder / "job.toml").write_text(track_job(command))
        command.write("runs.csv", ["power_w", "speed_mm_s"], points)
        command.run(f"simulate job.toml --fidelity {fidelity} --points runs.csv")
        return np.asarray(command.column("depth_mm")[command.column("time_s") == 10])

    return depth


@cache
def track_test(command: Command) -> Sample:
    """One set of fresh runs serves every design."""
    depth = track_depth(command, "high")
    return Problem(depth, depth, TRACK_SPACE, (0, 0)).sample(2, 400, 10**6)


def design(command: Command, name: str, seed: int) -> list[Sample]:
    if name in PROBLEMS:
        return PROBLEMS[name].design(seed)
    rows = (80, int(name.removeprefix("track")))
    track = Problem(
        track_depth(command, "low"), track_depth(command, "high"), TRACK_SPACE, rows
    )
    return [
        track.sample(0, rows[0], seed),
        track.sample(1, rows[1], seed),
        track_test(command),
    ]


def from_tables(command: Command, samples: list[Sample]) -> Scores:
    command.train(samples[:2])
    command.predict(samples[2][0])
    return score(samples[2][1], command.column("y"), command.column("y_sd") ** 2)


def from_job(command: Command, runs: int, seed: int) -> Scores:
    """`train JOB` draws its own designs, and has a cheap level that knows the block's faces."""
    points, truth = track_test(command)
    job = re.sub(r"(?m)^seed = \d+", f"seed = {seed}", track_job(command))
    job = re.sub(r"(?m)^high_fidelity_runs = \d+", f"high_fidelity_runs = {runs}", job)
    (command.folder / "job.toml").write_text(job)
    command.run("train job.toml --out model.bin")
    command.predict(
        np.column_stack([points, np.full(len(points), 10)]),
        ["power_w", "speed_mm_s", "time_s"],
    )
    return score(truth, command.column("depth_mm"), command.column("depth_mm_sd") ** 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("meltmap", type=Path)
    parser.add_argument(
        "shared", type=Path, help="the folder that holds peers/gp_peers.py"
    )
    parser.add_argument(
        "kept", type=Path, help="a folder for the peers' scores, which later runs reuse"
    )
    parser.add_argument("--designs", type=int, default=20)
    parser.add_argument("--problems", nargs="+", choices=STARTS, default=list(STARTS))
    given = parser.parse_args()
    print("problem,model,median_rmse,worst_rmse,mean_coverage,mean_nlpd")
    with tempfile.TemporaryDirectory() as folder:
        command = Command(given.meltmap, Path(folder))
        for name in given.problems:
            designs = [design(command, name, seed) for seed in range(given.designs)]
            results = {
                "meltmap": [from_tables(command, samples) for samples in designs]
            }
            if name not in PROBLEMS:
                runs = len(designs[0][1][1])
                results["meltmap train JOB"] = [
                    from_job(command, runs, seed) for seed in range(given.designs)
                ]
            for peer, starts in zip(PEERS, STARTS[name]):
                results[peer] = [
                    kept(given.kept, given.shared, peer, starts, samples)
                    for samples in designs
                ]
            for model, scores in results.items():
                rmse, coverage, nlpd = (
                    [own[key] for own in scores] for key in ("rmse", "coverage", "nlpd")
                )
                figures = f"{np.median(rmse):.3g},{max(rmse):.3g},{np.mean(coverage):.3f},{np.mean(nlpd):.2f}"
                print(f"{name},{model},{figures}", flush=True)


if __name__ == "__main__":
    main()
