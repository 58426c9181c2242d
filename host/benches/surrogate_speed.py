"""CPU time of `train` and `predict` beside emukit and SMT on one thread, and memory on large tables.

python surrogate_speed.py MELTMAP SURROGATE_PREDICT SHARED [--problems NAME...]

The peers' times are of calls on arrays in memory. SURROGATE_PREDICT, built from `surrogate_predict.rs`, gives the like
for our library. Our other times are of whole commands, with their files.
"""

import argparse
import os
import tempfile
from dataclasses import replace
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from surrogate_command import Command
from surrogate_peers import PEERS, run
from surrogate_problems import PROBLEMS

# The starts of emukit and of SMT.
STARTS = {
    "currin": (5, 10),
    "borehole": (2, 3),
    "hartmann6": (1, 1),
    "hartmann6big": (1, 1),
}


def beside_peers(
    command: Command, library: Command, shared: Path, name: str, peers: list[str]
) -> None:
    problem = PROBLEMS[name]
    samples = [*problem.design(0)[:2], problem.sample(2, 10_000, 0)]
    fit = np.median([command.train(samples[:2]).seconds for _ in range(3)])
    predict = np.median([command.predict(samples[2][0]).seconds for _ in range(5)])
    calls = (
        library.run("model.bin 10").seconds - library.run("model.bin 0").seconds
    ) / 10
    print(f"{name},{sum(problem.rows)},meltmap library,,{calls:.3g}")
    print(f"{name},{sum(problem.rows)},meltmap,{fit:.3g},{predict:.3g}", flush=True)
    for peer in peers:
        times = run(shared, peer, STARTS[name][PEERS.index(peer)], samples)
        print(
            f"{name},{sum(problem.rows)},{peer},{times['fit_s']:.3g},{times['predict_s']:.3g}",
            flush=True,
        )


def large_tables(command: Command) -> None:
    print("command,rows,seconds,megabytes")
    for rows in (500, 5000):
        cost = command.train(
            replace(PROBLEMS["hartmann6"], rows=(rows * 9 // 10, rows // 10)).design(0)[
                :2
            ]
        )
        print(f"train,{rows},{cost.seconds:.3g},{cost.megabytes:.0f}", flush=True)
    command.train(PROBLEMS["currin"].design(0)[:2])
    for rows in (100_000, 1_000_000):
        cost = command.predict(np.random.default_rng(0).random((rows, 2)))
        print(f"predict,{rows},{cost.seconds:.3g},{cost.megabytes:.0f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("meltmap", type=Path)
    parser.add_argument("surrogate_predict", type=Path)
    parser.add_argument(
        "shared", type=Path, help="the folder that holds peers/gp_peers.py"
    )
    parser.add_argument("--problems", nargs="*", choices=STARTS, default=list(STARTS))
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        command = Command(given.meltmap, Path(folder))
        large_tables(command)
        print("\nproblem,rows,model,fit_s,predict_10000_s")
        for name in given.problems:
            beside_peers(
                command,
                Command(given.surrogate_predict, command.folder),
                given.shared,
                name,
                given.peers,
            )


if __name__ == "__main__":
    main()
