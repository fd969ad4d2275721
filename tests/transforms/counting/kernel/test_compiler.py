"""Machine code is never stale, and its cache heals itself."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hamcrest import assert_that, calling, equal_to, has_length, not_, raises

from tests.commands import write
from transforms.counting.kernel.arrays import Integers
from transforms.counting.kernel.compiler import compiled
from transforms.counting.tokenizers import icu, words

PROGRAM = """
import sys
from transforms.counting.kernel.text import is_utf8
print(is_utf8(b"ok"), is_utf8(b"\\xff"), "numba" in sys.modules)
"""


def run_with_cache(directory):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(directory)}
    return subprocess.check_output([sys.executable, "-c", PROGRAM], env=environment, text=True)


def test_a_damaged_cache_is_compiled_again(here):
    assert_that(run_with_cache(here), equal_to("1 0 True\n"))
    (file,) = here.iterdir()
    whole = file.read_bytes()
    for damaged in (b"", whole[:-100], whole[:300] + bytes(200) + whole[500:]):
        file.write_bytes(damaged)
        assert_that(run_with_cache(here), equal_to("1 0 True\n"))
    assert_that(run_with_cache(here), equal_to("1 0 False\n"))
    assert_that(list(here.iterdir()), has_length(1))


def test_a_cache_that_cannot_be_written_only_costs_time(here):
    assert_that(run_with_cache(write("a-file", "") / "cache"), equal_to("1 0 True\n"))


def test_a_constant_in_another_module_is_part_of_the_fingerprint(monkeypatch):
    function = words._copy_words._definition.function
    before = compiled(function)._definition.fingerprint
    monkeypatch.setattr(icu, "NUMBER", 0)
    assert_that(compiled(function)._definition.fingerprint, not_(equal_to(before)))


@compiled
def item(items: Integers, index: int) -> int:
    return items[index]


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ((np.arange(3), 3), IndexError),
        ((np.arange(3, dtype=np.uint8), 0), TypeError),
        ((np.zeros((2, 2), int), 0), TypeError),
        ((np.arange(6)[::2], 0), ValueError),
        ((np.arange(3), "0"), TypeError),
    ],
)
def test_wrong_arguments_never_reach_the_machine_code(arguments, error):
    assert_that(item(np.arange(3), 2), equal_to(2))
    assert_that(calling(item).with_args(*arguments), raises(error))
