"""Fits emukit and SMT through `gp_peers.py`, and keeps their scores, since they take minutes."""

import hashlib
import importlib
import json
import sys
import time
import warnings
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
from harness import Array
from surrogate_problems import Sample
from threadpoolctl import threadpool_limits

Scores = dict[str, float]
# One start takes up to 15 s on Hartmann-6, and far longer on the large table.
STARTS = {
    **{
        name: {"emukit": 5, "smt-mfk": 10}
        for name in ("forrester", "currin", "track10", "track40")
    },
    "borehole": {"emukit": 2, "smt-mfk": 3},
    "hartmann6": {"emukit": 1, "smt-mfk": 1},
    "hartmann6big": {"emukit": 1},
}


def score(truth: Array, mean: Array, variance: Array) -> Scores:
    """The error, the share of the truth inside the 95% interval, and the negative log predictive density."""
    variance = np.maximum(variance, 1e-12 * truth.var())
    square = (truth - mean) ** 2
    return {
        "rmse": float(np.sqrt(square.mean())),
        "coverage": float(np.mean(square <= 1.959964**2 * variance)),
        "nlpd": float(
            np.mean(0.5 * (np.log(2 * np.pi * variance) + square / variance))
        ),
    }


def run(shared: Path, peer: str, starts: int, samples: list[Sample]) -> Scores:
    """One fit, with inputs scaled to the rows' bounding box, and its CPU times."""
    sys.path.insert(0, str(shared / "peers"))
    fit = importlib.import_module("gp_peers").PEERS[peer]()
    rows = np.vstack([x for x, _ in samples[:2]])
    low, high, (x, y) = [
        ((x - rows.min(0)) / np.ptp(rows, axis=0), y) for x, y in samples
    ]
    np.random.seed(0)
    with (
        threadpool_limits(1),
        warnings.catch_warnings(action="ignore"),
        redirect_stdout(sys.stderr),
    ):
        start = time.process_time()
        predict = fit(low, high, starts)
        fitted = time.process_time()
        mean, variance = (np.ravel(part) for part in predict(x))
        predicted = time.process_time()
    return score(y, mean, variance) | {
        "fit_s": fitted - start,
        "predict_s": predicted - fitted,
    }


def kept(
    folder: Path, shared: Path, peer: str, starts: int, samples: list[Sample]
) -> Scores:
    """The result of `run` that `folder` holds for these very numbers, which is made if it is missing."""
    digest = hashlib.sha256(
        b"".join(part.tobytes() for sample in samples for part in sample)
    )
    path = folder / f"{digest.hexdigest()[:16]}-{peer}-{starts}.json"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(run(shared, peer, starts, samples)))
    return dict(json.loads(path.read_text()))
