"""Error, coverage and predictive density beside emukit and SMT, over 20 seeded designs.

python surrogate_accuracy.py MELTMAP SHARED [STUDY...]

The peers take a quarter of an hour. If PEER_SCORES names a folder, their scores are kept there and reused.
"""

import os
import re
from pathlib import Path

import numpy as np
import surrogate_peers as peers
from harness import Array, Meltmap, run_studies
from surrogate_problems import PROBLEMS, Function, Problem, Sample
from surrogate_tables import predict, train, write

SEEDS = range(20)
HEADER = "problem,model,median_rmse,worst_rmse,mean_coverage,mean_nlpd"


def report(name: str, model: str, scores: list[peers.Scores]) -> None:
    rmse, coverage, nlpd = (
        [own[key] for own in scores] for key in ("rmse", "coverage", "nlpd")
    )
    figures = f"{np.median(rmse):.3g},{max(rmse):.3g},{np.mean(coverage):.3f},{np.mean(nlpd):.2f}"
    print(f"{name},{model},{figures}", flush=True)


def compare(
    meltmap: Meltmap, shared: Path, name: str, designs: list[list[Sample]]
) -> None:
    def ours(samples: list[Sample]) -> peers.Scores:
        train(meltmap, samples[:2])
        table = predict(meltmap, samples[2][0]).table()
        return peers.score(samples[2][1], table["y"], table["y_sd"] ** 2)

    report(name, "meltmap", [ours(samples) for samples in designs])
    folder = Path(os.environ.get("PEER_SCORES", meltmap.folder))
    for peer, starts in peers.STARTS[name].items():
        report(
            name,
            peer,
            [peers.kept(folder, shared, peer, starts, own) for own in designs],
        )


def functions(meltmap: Meltmap, shared: Path) -> None:
    print(HEADER)
    for name in ("forrester", "currin", "borehole", "hartmann6"):
        compare(meltmap, shared, name, [PROBLEMS[name].design(seed) for seed in SEEDS])


def track(meltmap: Meltmap, shared: Path) -> None:
    """The reference track's depth at 10 s."""
    job = meltmap.run("init track").stdout
    meltmap.write("job.toml", job)

    def depth(fidelity: str) -> Function:
        def simulate(points: Array) -> Array:
            write(meltmap, "runs.csv", ["power_w", "speed_mm_s"], points)
            table = meltmap.run(
                f"simulate job.toml --fidelity {fidelity} --points runs.csv"
            ).table()
            return np.array(table["depth_mm"][table["time_s"] == 10])

        return simulate

    problem = Problem(depth("low"), depth("high"), [(300, 1300), (0.1, 1.5)], (80, 40))
    test = points, truth = problem.sample(2, 400, 10**6)

    def from_job(runs: int, seed: int) -> peers.Scores:
        """`train JOB` draws its own designs, and its cheap level knows the block's faces."""
        own = re.sub(r"(?m)^seed = \d+", f"seed = {seed}", job)
        meltmap.write(
            "own.toml", re.sub(r"(?m)^(high_fidelity_runs =) \d+", rf"\1 {runs}", own)
        )
        meltmap.run("train own.toml --out model.bin")
        at_ten = np.column_stack([points, np.full(len(points), 10)])
        table = predict(meltmap, at_ten, ["power_w", "speed_mm_s", "time_s"]).table()
        return peers.score(truth, table["depth_mm"], table["depth_mm_sd"] ** 2)

    print(HEADER)
    for runs in (10, 40):
        report(
            f"track{runs}",
            "meltmap train JOB",
            [from_job(runs, seed) for seed in SEEDS],
        )
        designs = [
            [problem.sample(0, 80, seed), problem.sample(1, runs, seed), test]
            for seed in SEEDS
        ]
        compare(meltmap, shared, f"track{runs}", designs)


if __name__ == "__main__":
    run_studies(__doc__, functions, track)
