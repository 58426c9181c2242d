"""CPU time of `train` and `predict` beside emukit and SMT, and memory on large tables.

python surrogate_speed.py MELTMAP SHARED [STUDY...]

The peers' times are of calls on arrays in memory. Ours are of whole commands, with their files.
If SURROGATE_PREDICT names the build of `surrogate_predict.rs`, the library's calls are timed too.
"""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import surrogate_peers as peers
from harness import Meltmap, run_studies
from surrogate_problems import PROBLEMS
from surrogate_tables import predict, train


def beside_peers(meltmap: Meltmap, shared: Path) -> None:
    print("problem,rows,model,fit_s,predict_10000_s")
    for name, problem in list(PROBLEMS.items())[1:]:
        samples = [*problem.design(0)[:2], problem.sample(2, 10_000, 0)]
        label = f"{name},{sum(problem.rows)}"
        fit = np.median([train(meltmap, samples[:2]).cpu_s for _ in range(3)])
        whole = np.median([predict(meltmap, samples[2][0]).cpu_s for _ in range(5)])
        print(f"{label},meltmap,{fit:.3g},{whole:.3g}")
        if path := os.environ.get("SURROGATE_PREDICT"):
            library, model = Meltmap(Path(path)), meltmap.folder / "model.bin"
            ten, none = (library.run(f"{model} {repeats}").cpu_s for repeats in (10, 0))
            print(f"{label},meltmap library,,{(ten - none) / 10:.3g}")
        for peer, starts in peers.STARTS[name].items():
            times = peers.run(shared, peer, starts, samples)
            print(
                f"{label},{peer},{times['fit_s']:.3g},{times['predict_s']:.3g}",
                flush=True,
            )


def large_tables(meltmap: Meltmap, _: Path) -> None:
    print("command,rows,cpu_s,peak_mb")
    for rows in (500, 5000):
        problem = replace(PROBLEMS["hartmann6"], rows=(rows * 9 // 10, rows // 10))
        cost = train(meltmap, problem.design(0)[:2])
        print(f"train,{rows},{cost.cpu_s:.3g},{cost.peak_mb:.0f}")
    train(meltmap, PROBLEMS["currin"].design(0)[:2])
    for rows in (100_000, 1_000_000):
        cost = predict(meltmap, np.random.default_rng(0).random((rows, 2)))
        print(f"predict,{rows},{cost.cpu_s:.3g},{cost.peak_mb:.0f}", flush=True)


if __name__ == "__main__":
    run_studies(__doc__, large_tables, beside_peers)
