"""Builds meltmap and runs every benchmark, one after another.

python all.py SHARED [NAME...]

SHARED is a folder with the peers' scripts and the public data, which are not part of this project: see
docs/benchmarks.md. A NAME keeps only the benchmarks that hold it.
"""

import argparse
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
SCRIPTS = "track_solver track parts calibration surrogate_accuracy surrogate_speed reading field field_torch"
# These count instructions through the Rust and the C entry points of core, in QEMU.
CONTROLLER = "source .ci/install && cargo test -p meltmap --test end_to_end -- --ignored --nocapture controller thermocouple"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("names", nargs="*")
    arguments = parser.parse_args()
    subprocess.run(["cargo", "build", "--release"], cwd=ROOT, check=True)
    meltmap, shared = (
        str(ROOT / "target/release/meltmap"),
        str(arguments.shared.resolve()),
    )

    commands = {"commands": [sys.executable, str(HERE / "commands.py"), meltmap]}
    commands |= {
        name: [sys.executable, str(HERE / f"{name}.py"), meltmap, shared]
        for name in SCRIPTS.split()
    }
    jobs = ["host/jobs/wall.toml", "host/jobs/tip.toml"]
    commands["planner_cost"] = [
        "cargo",
        "run",
        "--release",
        "--example",
        "planner_cost",
        "--",
        *jobs,
    ]
    commands["surrogate_search"] = ["cargo", "bench", "--bench", "surrogate_search"]
    commands["controller"] = ["bash", "-c", CONTROLLER]
    failed = []
    for name, command in commands.items():
        if any(wanted in name for wanted in arguments.names or [""]):
            print(f"\n== {name}", flush=True)
            if subprocess.run(command, cwd=ROOT, check=False).returncode:
                failed.append(name)
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
