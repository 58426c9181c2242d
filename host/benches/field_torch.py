"""The temperature network's training and inference beside PyTorch, on the same work.

python field_torch.py MELTMAP SHARED [one_thread] [all_threads]

It needs numpy and torch. Our half is field_speed.rs, which `cargo bench` builds unless FIELD_SPEED names its binary.
Times are processor time on one thread, and elapsed time on more.
"""

import itertools
import json
import math
import os
import subprocess
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from harness import Meltmap, run_studies


def peer(case: Any, threads: int) -> tuple[float, list[float], dict[int, float]]:
    """PyTorch from our starting weights on our batches, with the features worked out beforehand.

    Returns the seconds of training, each epoch's validation loss in K², and inferences a second by batch.
    """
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


def speed(meltmap: Meltmap, threads: int) -> None:
    meltmap.write("job.toml", meltmap.run("init field").stdout)
    manifest, built = (
        Path(__file__).parents[1] / "Cargo.toml",
        os.environ.get("FIELD_SPEED"),
    )
    cargo = [
        "cargo",
        "bench",
        "-q",
        f"--manifest-path={manifest}",
        "--bench=field_speed",
        "--",
    ]
    command = [
        *([built] if built else cargo),
        str(meltmap.folder / "job.toml"),
        str(meltmap.folder),
    ]
    environment = {**os.environ, "RAYON_NUM_THREADS": str(threads)}
    for case in json.loads(subprocess.check_output(command, env=environment)):
        seconds, losses, rates = peer(case, threads)
        first, best = (
            case["schedules"][0],
            max(rates, key=lambda batch: rates[batch]),
        )
        print(
            "{depth} layers of {width}, batch {batch}, {samples} samples".format(**case)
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


def one_thread(meltmap: Meltmap, _: Path) -> None:
    speed(meltmap, 1)


def all_threads(meltmap: Meltmap, _: Path) -> None:
    speed(meltmap, os.cpu_count() or 1)


if __name__ == "__main__":
    run_studies(__doc__, one_thread, all_threads)
