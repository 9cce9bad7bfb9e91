"""What the tests share: where things are, and what to do when outside material is absent."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"


def unavailable(reason):
    """Skip on a developer's machine, but never in CI."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def shared(relative):
    """Outside material is required only where ../shared exists, since a clone does not bring it."""
    if not SHARED.is_dir():
        pytest.skip(f"needs ../shared/{relative}, and there is no ../shared")
    path = SHARED / relative
    if not path.exists():
        unavailable(f"needs ../shared/{relative}")
    return path


def or_absent(cases):
    """Parameters for a test whose cases come from ../shared: without them it still runs once, to say so."""
    return list(cases) or [pytest.param(None, id="absent")]
