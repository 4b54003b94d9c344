"""Shared fixtures. They import the package late, since test_readers.py does without it."""

import signal

import pytest


def pytest_configure():
    """Makes Ctrl+C raise, as at a terminal. A shell starts a background job with it ignored."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def world():
    import sheaf_ecs as sheaf

    return sheaf.World(seed=1)


@pytest.fixture
def Position(world):
    return world.component("Position", x=float, y=float)


@pytest.fixture
def ids(world, Position):
    """Five entities, at x = 0 to 4."""
    return world.spawn({Position: {"x": range(5)}})
