"""Times the Python package: spawning beside Rust's `spawn_batch`, and three models beside Mesa.

    pip install ./python mesa networkx
    python benchmarks/python/run.py [--rounds N] [CASE ...]

A model's time covers its set-up and all of its steps. Its kernels are compiled beforehand, and that
time is printed apart. Contenders take turns, with the round's number as their seed, and a ratio is
the median of those within each round. Their generators differ, so the mean outcomes are printed in
place of a digest.
"""

import argparse
import functools
import gc
import importlib
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import sheaf_ecs as sheaf

ROOT = Path(__file__).resolve().parents[2]
SPAWN_TARGET = 3
MESA_TARGET = 30


def timed(work):
    gc.collect()
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def verdict(is_met):
    return "met" if is_met else "MISSED"


def spawning(rounds, program):
    """Both fill a new world with positions and velocities of two `f64`s, and keep the ids."""
    for count in (100_000, 1_000_000):
        numbers = [np.arange(count, dtype=np.float64) + column for column in range(4)]

        def once(numbers=numbers):
            world = sheaf.World()
            parts = {
                world.component("Position", x=float, y=float): {"x": numbers[0], "y": numbers[1]},
                world.component("Velocity", x=float, y=float): {"x": numbers[2], "y": numbers[3]},
            }
            return timed(lambda: world.spawn(parts))[0]

        ours = []
        rust = []
        for _ in range(rounds):
            ours.append(statistics.median([once() for _ in range(10)][3:]))
            rust.append(float(subprocess.check_output([*program, str(count)], cwd=ROOT)))
        ratio = statistics.median(np.divide(ours, rust))
        print(
            f"spawn {count}: python {statistics.median(ours) * 1e3:.2f} ms, "
            f"rust {statistics.median(rust) * 1e3:.2f} ms; "
            f"{ratio:.2f}x its time, target {SPAWN_TARGET}x: {verdict(ratio <= SPAWN_TARGET)}"
        )


def on_sheaf(module, seed, **size):
    world = sheaf.World(seed=seed)
    module.set_up(world, **size).step(world, module.STEPS)
    # What kernels have written reaches the world's tables with the first read, which counts too.
    world.get([], sheaf.Disabled)
    return functools.partial(module.outcome, world)


def on_mesa(kind, steps, seed, **size):
    model = kind(seed, **size)
    for _ in range(steps):
        model.step()
    return model.outcome


def compare(name, size, rounds):
    from mesa_models import MODELS

    module = importlib.import_module(name)
    contenders = {"sheaf": functools.partial(on_sheaf, module)}
    for way, kind in MODELS[name].items():
        contenders[way] = functools.partial(on_mesa, kind, module.STEPS)
    first, _ = timed(functools.partial(on_sheaf, module, 0, **module.SIZES[size]))
    print(f"{name}-{size} (Sheaf's first run, with any compiling, took {first:.2f} s)")
    seconds = {way: [] for way in contenders}
    outcomes = {way: [] for way in contenders}
    for seed in range(rounds):
        for way, run in contenders.items():
            taken, outcome = timed(functools.partial(run, seed, **module.SIZES[size]))
            seconds[way].append(taken)
            outcomes[way].append(outcome())
    for way, results in outcomes.items():
        means = [f"{key} {np.mean([one[key] for one in results]):.3g}" for key in results[0]]
        print(f"  {way:12}{statistics.median(seconds[way]) * 1e3:10.2f} ms   {', '.join(means)}")
    ratio = min(
        statistics.median(np.divide(seconds[way], seconds["sheaf"])) for way in MODELS[name]
    )
    print(f"  {ratio:.0f}x the faster Mesa, target {MESA_TARGET}x: {verdict(ratio >= MESA_TARGET)}")


def main():
    models = ("schelling", "wolf_sheep", "flocking")
    cases = ["spawn", *(f"{name}-{size}" for name in models for size in ("small", "large"))]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", default=cases, help=f"any of {', '.join(cases)}")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--rust", help="the example `spawn_batch` of python/, if it is built")
    arguments = parser.parse_args()
    sys.path.append(str(ROOT / "python/examples"))
    cargo = "cargo run --quiet --release --manifest-path python/Cargo.toml --example spawn_batch"
    for case in arguments.cases:
        if case not in cases:
            parser.error(f"there is no case {case}")
        elif case == "spawn":
            spawning(arguments.rounds, [arguments.rust] if arguments.rust else cargo.split())
        else:
            compare(*case.split("-"), arguments.rounds)


if __name__ == "__main__":
    main()
