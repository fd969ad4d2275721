"""How finely to divide a job, from the size of its text."""

from dataclasses import dataclass
from math import ceil
from typing import Self

# Even if every word is distinct, a partition of this much text fits in a worker.
_TEXT_PER_PARTITION = 200_000_000
# Up to a point partitions are much smaller, so that the table of one stays in the cache.
_SMALL_TEXT, _MOST_SMALL = 20_000_000, 64
# Larger inputs repeat themselves, and each further partition adds a value to every flush.
_MAX_PARTITIONS = 16_384
# A part is merged by one worker, with a page of each of its partitions in memory.
_TEXT_PER_SHARD = 100_000_000_000


@dataclass(frozen=True)
class Sizing:
    partitions: int
    shards: int

    @classmethod
    def of(cls, text: int, terms_per_word: int, workers: int, shards: int | None) -> Self:
        shards = shards or min(max(ceil(text / _TEXT_PER_SHARD), 1), _MAX_PARTITIONS)
        partitions = min(max(ceil(text * terms_per_word / _TEXT_PER_PARTITION), 1), _MAX_PARTITIONS)
        partitions = max(partitions, min(text * terms_per_word // _SMALL_TEXT, _MOST_SMALL))
        if text > _TEXT_PER_PARTITION / 100:
            partitions = _round_up(partitions, workers)
        if partitions > shards:  # Both use one hash, so each partition then feeds just one shard.
            partitions = _round_up(partitions, shards)
        return cls(partitions, shards)


def _round_up(number: int, step: int) -> int:
    return ceil(number / step) * step
