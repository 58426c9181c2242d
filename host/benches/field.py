"""The temperature network: its scores, its baselines, and its speed beside PyTorch.

python field.py MELTMAP [scores] [paper] [speed] [--threads N]

It needs numpy, and torch for `speed`, which also builds field_speed.rs with `cargo bench`.
Times are processor time on one thread, and elapsed time on more.
"""

import argparse
import itertools
import json
import math
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
HOT_K = 0.8 * 1680


@dataclass
class Meltmap:
    """The binary, run in a folder."""

    binary: Path
    folder: Path
    threads: int
    seconds: float = 0.0

    def run(self, arguments: str, out: str) -> Path:
        """Runs a command into the file `out`."""
        command = [str(self.binary), *arguments.split(), "--threads", str(self.threads)]
        start = self.clock()
        with (self.folder / out).open("w") as file:
            subprocess.run(command, cwd=self.folder, check=True, stdout=file)
        self.seconds = self.clock() - start
        return self.folder / out

    def clock(self) -> float:
        return sum(os.times()[2:4]) if self.threads == 1 else time.perf_counter()

    def column(self, arguments: str, index: int, out: str = "table.csv") -> Array:
        return np.loadtxt(
            self.run(arguments, out), delimiter=",", skiprows=1, usecols=index
        )

    def train(self, job: str, model: str) -> Any:
        """The scores of a model, which is trained unless the folder has it."""
        if not (self.folder / model).exists():
            self.run(f"field train {job} --out {model}", "log")
            print(f"field train {job}: {self.seconds:.0f} s")
        return json.loads((self.folder / f"{model}.json").read_text())


def errors(truth: Array, guess: Array) -> str:
    miss = guess - truth
    r2 = 1 - np.mean(miss**2) / np.var(truth)
    return f"R² {r2:.6f}, RMSE {np.sqrt(np.mean(miss**2)):.3g}, worst {np.abs(miss).max():.3g}"


def show(summary: Any) -> None:
    sets = [
        {"name": name, **summary[name]} for name in ("overall", "hot", "between_points")
    ]
    for row in [row for row in sets + summary["probes"] if row["samples"]]:
        print(
            "  {name:15} R² {r2:.5f}, RMSE {rmse_k:.2f} K, worst {max_error_k:.0f} K".format(
                **row
            )
        )
    print(
        "  pool area R² {r2_pool_area:.5f}, molten points R² {r2_molten_points:.5f}".format(
            **summary
        )
    )
    for key in ("r2_temperature", "r2_pool_area") if summary["sweep"] else ():
        values = [run[key] for run in summary["sweep"]]
        print(
            f"  {key} at {len(values)} more energies: {min(values):.5f} to {max(values):.5f}"
        )


def scores(meltmap: Meltmap) -> None:
    """The default job's own scores, then the same from printed tables, beside interpolation between runs."""
    show(meltmap.train("job.toml", "field.bin"))
    runs, areas = {}, {}
    for energy in (0.9, 1.1, 1.0):
        runs[energy] = meltmap.column(
            f"field simulate job.toml --energy-scale {energy}", 4, "run.csv"
        )
        areas[energy] = meltmap.column(
            f"field simulate job.toml --energy-scale {energy} --pool", 3
        )
    print(f"solver, pool area over the build: {meltmap.seconds:.2f} s")
    meltmap.run("field pool field.bin", "table.csv")
    print(f"network, pool area over the build: {meltmap.seconds:.2f} s")
    truth, hot = runs[1.0], runs[1.0] >= HOT_K
    network = meltmap.column("predict field.bin --points run.csv", 4)
    for name, guess, size in (
        ("network", network, (meltmap.folder / "field.bin").stat().st_size),
        ("interpolation", (runs[0.9] + runs[1.1]) / 2, 4 * 4 * truth.size),
    ):
        print(
            f"{name}, {size} bytes: {errors(truth, guess)}; hot: {errors(truth[hot], guess[hot])}"
        )
    print(
        f"interpolation, pool area: {errors(areas[1.0], (areas[0.9] + areas[1.1]) / 2)}"
    )


def paper(meltmap: Meltmap) -> None:
    """The same network and training on the paper's nine features, with no more samples near the pool."""
    job = (meltmap.folder / "job.toml").read_text()
    for old, new in (
        ('features = "extended"', 'features = "paper"'),
        ("\npool_share = ", "\npool_share = 0 # "),
        ("\nsweep_energies = ", "\nsweep_energies = 0 # "),
        ("\npool_points = ", "\npool_points = 0 # "),
    ):
        assert old in job, old
        job = job.replace(old, new)
    (meltmap.folder / "paper.toml").write_text(job)
    show(meltmap.train("paper.toml", "paper.bin"))


def peer(case: Any, threads: int) -> tuple[float, list[float], dict[int, float]]:
    """PyTorch from our starting weights on our batches, with the features worked out beforehand.

    Returns the seconds of training, each epoch's validation loss in K², and inferences a second by batch.
    """
    import torch

    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    clock = time.process_time if threads == 1 else time.perf_counter

    def load(name: str) -> Any:
        return torch.from_numpy(np.fromfile(Path(case["folder"]) / name, "<f4"))

    def split(name: str) -> Any:
        rows = load(name).reshape(-1, case["inputs"] + 1)
        return rows[:, :-1].contiguous(), rows[:, -1:].contiguous()

    sizes, start, layers = (
        [case["inputs"], *[case["width"]] * case["depth"], 1],
        load("start"),
        [],
    )
    for inputs, units in itertools.pairwise(sizes):
        rows, start = (
            start[: (inputs + 1) * units].reshape(-1, units),
            start[(inputs + 1) * units :],
        )
        linear = torch.nn.Linear(inputs, units)
        linear.weight.data, linear.bias.data = (
            rows[:-1].T.contiguous(),
            rows[-1].clone(),
        )
        layers += [linear, torch.nn.Hardswish()]
    network = torch.nn.Sequential(*layers[:-1])
    adam = torch.optim.Adam(network.parameters(), fused=True)
    (features, targets), validation = split("training"), split("validation")
    steps, losses, began = case["samples"] // case["batch"], [], clock()
    for step, (x, y) in enumerate(
        zip(features.split(case["batch"]), targets.split(case["batch"]))
    ):
        done = (step + 0.5) / steps
        adam.param_groups[0]["lr"] = (
            case["learning_rate"]
            * min(done / 0.02, 1)
            * (1 + math.cos(math.pi * done))
            / 2
        )
        adam.zero_grad()
        torch.nn.functional.mse_loss(network(x), y).backward()
        adam.step()
        if (step + 1) % (steps // case["schedules"][0]["epochs"]) == 0:
            with torch.inference_mode():
                loss = torch.nn.functional.mse_loss(
                    network(validation[0]), validation[1]
                )
            losses.append(loss.item() * case["gain_k"] ** 2)
    seconds, rates = clock() - began, {}
    for activation in layers[1::2]:
        activation.inplace = True
    with torch.inference_mode():
        for batch in (case["batch"], 2048, 8192, 32768):
            began = clock()
            for x in features.split(batch):
                network(x)
            rates[batch] = case["samples"] / (clock() - began)
    return seconds, losses, rates


def speed(meltmap: Meltmap, helper: Path | None) -> None:
    cargo = [
        "cargo",
        "bench",
        "-q",
        "--manifest-path",
        str(Path(__file__).parents[1] / "Cargo.toml"),
    ]
    command = [str(helper)] if helper else [*cargo, "--bench", "field_speed", "--"]
    with tempfile.TemporaryDirectory() as scratch:
        command += [str(meltmap.folder / "job.toml"), scratch]
        environment = {**os.environ, "RAYON_NUM_THREADS": str(meltmap.threads)}
        for case in json.loads(subprocess.check_output(command, env=environment)):
            seconds, losses, rates = peer(case, meltmap.threads)
            first, best = (
                case["schedules"][0],
                max(rates, key=lambda batch: rates[batch]),
            )
            print(
                "{depth} layers of {width}, batch {batch}, {samples} samples".format(
                    **case
                )
            )
            for name, ours, theirs in (
                (
                    "training",
                    case["samples"] / first["seconds"],
                    case["samples"] / seconds,
                ),
                ("inference", case["inference_per_s"], rates[case["batch"]]),
                (
                    f"inference, PyTorch at its best batch of {best}",
                    case["inference_per_s"],
                    rates[best],
                ),
            ):
                print(
                    f"  {name}: {ours / 1e6:.2f} against {theirs / 1e6:.2f} million a second, {ours / theirs:.1f}×"
                )
            own = [epoch["validation"] for epoch in first["losses"]]
            print(
                f"  validation loss by epoch, K²: {np.round(own, 1)} against {np.round(losses, 1)}"
            )
            reached = (
                run["seconds"]
                for run in case["schedules"]
                if run["losses"][-1]["validation"] <= min(losses)
            )
            print(
                f"  to PyTorch's loss: {next(reached, math.inf):.2f} s against {seconds:.2f} s"
            )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("meltmap", type=Path)
    parser.add_argument(
        "parts", nargs="*", help="scores, paper or speed (default: all)"
    )
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument(
        "--folder", type=Path, help="keep the files here, and reuse the models in it"
    )
    parser.add_argument(
        "--helper", type=Path, help="field_speed, if it is built already"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        meltmap = Meltmap(
            arguments.meltmap.resolve(),
            (arguments.folder or Path(scratch)).resolve(),
            arguments.threads,
        )
        meltmap.run("init field", "job.toml")
        parts = {
            "scores": lambda: scores(meltmap),
            "paper": lambda: paper(meltmap),
            "speed": lambda: speed(meltmap, arguments.helper),
        }
        for part in arguments.parts or parts:
            parts[part]()


if __name__ == "__main__":
    main()
