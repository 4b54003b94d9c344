"""Random numbers that are saved and rolled back with the world."""

from __future__ import annotations

import abc
import operator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import as_ids
from .errors import DataError

if TYPE_CHECKING:
    from ._world import World


class _Draws(abc.ABC):
    """The distributions, named as in NumPy. They are the same in kernels."""

    @abc.abstractmethod
    def _draw(self, size: int | None, bound: int = 0) -> NDArray[np.uint64]:
        """Numbers below `bound`, or any 64 bits if that is 0."""

    def random(self, size: int | None = None) -> Any:
        """Floats from 0 up to but not including 1."""
        return (self._draw(size) >> 11) * 2.0**-53

    def uniform(self, low: ArrayLike = 0.0, high: ArrayLike = 1.0, size: int | None = None) -> Any:
        """Floats from `low` up to `high`."""
        return low + np.subtract(high, low) * self.random(self._size(size, low, high))

    def integers(self, low: int, high: int | None = None, size: int | None = None) -> Any:
        """Integers from `low` up to but not including `high`, or from 0 if only one is given."""
        start = 0 if high is None else operator.index(low)
        end = operator.index(low if high is None else high)
        if not -(2**63) <= start < end < 2**63:
            raise DataError(
                f"cannot draw from {start} up to {end}\n"
                "help: give a range that is not empty and fits in 64 bits"
            )
        return np.add(self._draw(size, end - start).view(np.int64), start)

    def normal(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: int | None = None) -> Any:
        """Normally distributed floats. Their last bits can differ between platforms."""
        size = self._size(size, loc, scale)
        radius = np.sqrt(-2.0 * np.log(1.0 - self.random(size)))
        return loc + np.multiply(scale, radius * np.cos(2.0 * np.pi * self.random(size)))

    @staticmethod
    def _size(size: int | None, *parameters: ArrayLike) -> int | None:
        """Parameters that are arrays get a draw for each element, as in NumPy."""
        shape = np.broadcast(*parameters).shape
        if len(shape) > 1:
            raise DataError(f"a parameter has the shape {shape}\nhelp: give a flat array")
        return shape[0] if size is None and shape else size


class Random(_Draws):
    """The world's generator, `world.random`. Without a `size`, a method gives one number.

    >>> import sheaf_ecs as sheaf
    >>> a, b = sheaf.World(seed=7), sheaf.World(seed=7)
    >>> a.random.integers(10, size=3).tolist() == b.random.integers(10, size=3).tolist()
    True
    """

    def __init__(self, world: World) -> None:
        self._world = world

    def _draw(self, size: int | None, bound: int = 0) -> Any:
        bits = np.asarray(_native.draw(self._world._home, 1 if size is None else size, bound))
        return bits[0] if size is None else bits

    @property
    def seed(self) -> int:
        """The seed that it started from."""
        return _native.seed(self._world._home)

    def reseed(self, seed: int) -> None:
        """Starts afresh from `seed`, as a fork must if it is to go its own way."""
        _native.reseed(self._world._home, seed)

    def permutation(self, items: int | ArrayLike) -> NDArray[Any]:
        """The items in a random order, or the integers below a count."""
        array = np.arange(items) if isinstance(items, int | np.integer) else np.asarray(items)
        return array[np.argsort(self._draw(len(array)), kind="stable")]

    def choice(
        self,
        items: int | ArrayLike,
        size: int | None = None,
        replace: bool = True,
        p: ArrayLike | None = None,
    ) -> Any:
        """Some of the items, or of the integers below a count, with equal chances or by `p`."""
        count = items if isinstance(items, int | np.integer) else len(np.asarray(items))
        wanted = 1 if size is None else size
        weights = None if p is None else np.asarray(p, np.float64)
        if weights is not None and not (
            weights.shape == (count,) and (weights >= 0).all() and abs(weights.sum() - 1) < 1e-6
        ):
            raise DataError(
                f"`p` is not the chances of {count} items\n"
                "help: give a number from 0 up for each item, and divide them by their sum"
            )
        possible = count if weights is None else np.count_nonzero(weights)
        if wanted < 0 or (wanted > possible and not (replace and possible > 0)):
            raise DataError(f"cannot choose {wanted} of {possible} items\nhelp: choose fewer")
        if weights is None and replace:
            chosen = self.integers(max(int(count), 1), size=wanted)
        elif weights is None:
            chosen = self.permutation(count)[:wanted]
        elif replace:
            sums = np.cumsum(weights)
            chosen = np.searchsorted(sums / sums[-1], self.random(wanted), side="right")
        else:
            # Each item waits for a time that is shorter the likelier it is. The first win.
            with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
                waits = -np.log1p(-self.random(len(weights))) / weights
            chosen = np.argsort(waits, kind="stable")[:wanted]
        if not isinstance(items, int | np.integer):
            chosen = np.asarray(items)[chosen]
        return chosen[0] if size is None else chosen

    def generator(self) -> np.random.Generator:
        """A NumPy generator seeded by a draw, for other distributions. Make one for each use."""
        return np.random.default_rng(self._draw(2))

    def stream(self, ids: ArrayLike) -> Streams:
        """A stream for each entity, keyed by the seed, the step, the running system and its id."""
        return Streams(self._world, ids)


class Streams(_Draws):
    """A stream for each of some entities. Each call gives the next number of every stream.

    What an entity draws does not depend on the other entities, or on their order.
    """

    def __init__(self, world: World, ids: ArrayLike) -> None:
        self._native = _native.Streams(world._home, as_ids(ids))

    def _draw(self, size: int | None, bound: int = 0) -> NDArray[np.uint64]:
        bits: NDArray[np.uint64] = np.asarray(self._native.draw(bound))
        if size not in (None, len(bits)):
            raise DataError(f"{len(bits)} streams cannot give {size} numbers\nhelp: give no `size`")
        return bits
