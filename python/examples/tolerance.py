# %% [markdown]
# # How little intolerance does it take to divide a town?
#
# This sweeps Schelling's model and plots the result. Run it as a script, or cell by cell in
# VS Code, Spyder or Jupyter (with Jupytext). It needs matplotlib, and writes `tolerance/` and
# `tolerance.png`. Interrupt it and run it again: it goes on where it stopped.

# %%
"""Sweeps Schelling's model over what people want of their neighbours, and plots the result."""

from collections.abc import Iterator

import matplotlib.pyplot as plt
import numpy as np

import schelling
import sheaf_ecs as sheaf

SIDE = 30


def town(world: sheaf.World, density: float, wanted: int) -> Iterator[dict[str, float]]:
    """One run. The world is empty and has a seed of its own, and each dict becomes a row."""
    schedule = schelling.set_up(world, SIDE, round(density * SIDE**2), radius=1, wanted=wanted)
    for step in range(0, 61, 20):
        schedule.step(world, step - world.time.steps)
        yield {"step": step, **schelling.outcome(world)}


# %% [markdown]
# Each of the 24 points runs three times, on all cores. Add `ray="host:6379"` for a cluster.

# %%
parameters = {"density": [0.5, 0.7, 0.9], "wanted": range(8)}
runs = sheaf.sweep(town, parameters, "tolerance", replicates=3, seed=1).to_table()
means = runs.group_by(["density", "wanted", "step"]).aggregate(
    [("alike", "mean"), ("happy", "mean")]
)
column = {name: means[name].to_numpy() for name in means.column_names}

# %% [markdown]
# The folder is a Parquet dataset, so `polars.read_parquet("tolerance")` and DuckDB read it too.
# The last panel is one run, made here.

# %%
figure, (alike, happy, picture) = plt.subplots(1, 3, figsize=(13, 4.2), layout="constrained")
for density in np.unique(column["density"]):
    rows = np.flatnonzero((column["density"] == density) & (column["step"] == 60))
    rows = rows[np.argsort(column["wanted"][rows])]
    alike.plot(
        column["wanted"][rows], column["alike_mean"][rows], "o-", label=f"{density:.0%} full"
    )
    happy.plot(column["wanted"][rows], column["happy_mean"][rows], "o-")
wanted_label = "Neighbours of their own group that people want, of 8"
alike.set(title="Segregation after 60 steps", xlabel=wanted_label, ylabel="Share of pairs alike")
happy.set(title="Contentment after 60 steps", xlabel=wanted_label, ylabel="Share who have settled")
alike.legend()

world = sheaf.World(seed=1)
schelling.set_up(world, SIDE, round(0.7 * SIDE**2), radius=1, wanted=4).step(world, 60)
people = world.to_arrow()
groups = np.full((SIDE, SIDE), np.nan)
groups[people["Home.y"], people["Home.x"]] = people["Person.group"]
picture.imshow(groups, cmap="coolwarm", origin="lower")
picture.set(title="70% full, wanting 4", xticks=[], yticks=[])
figure.savefig("tolerance.png", dpi=100)
