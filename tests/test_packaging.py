"""The declared version ranges admit what is tested, and exclude what is known to fail."""

import platform
import tomllib
from importlib.metadata import version
from pathlib import Path

from hamcrest import assert_that, contains_exactly, empty
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
RANGES = {each.name: each.specifier for each in map(Requirement, PROJECT["dependencies"])}


def test_a_python_without_a_beam_wheel_is_excluded():
    current = platform.python_version()
    admitted = SpecifierSet(PROJECT["requires-python"]).filter([current, "3.15.0"])
    assert_that(list(admitted), contains_exactly(current))


def test_the_stopwordsiso_release_that_fails_is_excluded():
    assert_that(list(RANGES["stopwordsiso"].filter(["0.6.0", "0.6.1"])), empty())


def test_each_installed_dependency_is_within_its_range():
    outside = [name for name, allowed in RANGES.items() if version(name) not in allowed]
    assert_that(outside, empty())
