"""Agent-based models and simulations on Sheaf, a fast and deterministic entity component system.

>>> import numpy as np, sheaf_ecs as sheaf
>>> world = sheaf.World(seed=1)
>>> Position = world.component("Position", x=np.float64, y=np.float64)
>>> ids = world.spawn({Position: {"x": [1.0, 2.0], "y": 0.0}})
>>> for chunk in world.query(Position).chunks():
...     chunk[Position].x += 1.0
>>> world.get(ids, Position)["x"]
array([2., 3.])
"""

from ._definitions import DANGLING, Bundle, ChildOf, Component, Disabled, Entity, Relation, field
from ._inspector import Inspector
from ._kernel import Kernel, Visit, kernel
from ._native import Tick
from ._query import Chunk, Columns, Query
from ._random import Random, Streams
from ._recorder import Recorder
from ._resources import CellValues, Resource
from ._schedule import Schedule, Time
from ._space import Grid, Neighbours, SpatialIndex
from ._sweep import sweep
from ._world import Snapshot, World
from .errors import (
    BusyError,
    DataError,
    MissingError,
    QueryError,
    SaveError,
    SheafError,
    SweepError,
    ViewError,
)

__all__ = [
    "DANGLING",
    "Bundle",
    "BusyError",
    "CellValues",
    "ChildOf",
    "Chunk",
    "Columns",
    "Component",
    "DataError",
    "Disabled",
    "Entity",
    "Grid",
    "Inspector",
    "Kernel",
    "MissingError",
    "Neighbours",
    "Query",
    "QueryError",
    "Random",
    "Recorder",
    "Relation",
    "Resource",
    "SaveError",
    "Schedule",
    "SheafError",
    "Snapshot",
    "SpatialIndex",
    "Streams",
    "SweepError",
    "Tick",
    "Time",
    "ViewError",
    "Visit",
    "World",
    "field",
    "kernel",
    "sweep",
]
