"""The hash table that does all the counting.

Each key lies in one record with its count and its id, so a lookup reads two cache lines: a bucket
and a record. Records are in order of first appearance, which keeps frequent and recent ones
together. A slot holds a record's place below some bits of its key's hash, or 0. A key belongs to a
bucket of 16 slots, or the next that has room.
"""

import secrets
from typing import NamedTuple

import numpy as np

from transforms.counting.kernel.arrays import Bytes, Ids, Integers, unsigned
from transforms.counting.kernel.compiler import compiled, inlined
from transforms.counting.kernel.machine import (
    differ_32,
    fold_multiply,
    load_8,
    load_32,
    match_16,
    prefetch,
    store_8,
    trailing_zeros,
)
from transforms.counting.kernel.slices import append_bytes, common_prefix, load_16_bytes
from transforms.counting.kernel.strings import Slices, Strings

_BUCKET = 16
_BATCH = 256  # Each step of a lookup is done for this many keys, so that their loads overlap.
# A record is its count, its key's length above its id, and its key. It starts at a whole unit.
_LABEL, _KEY, _UNIT = 8, 16, 16
_SHORT = 32  # Keys up to this long are hashed and compared without a loop.
_BATCH_BYTES = _BATCH * (_KEY + _UNIT) + 64  # The most that a batch adds besides its text.
_KEY_OVERHEAD = 24  # Besides its record, a key has a start, an end and some slots.
_LARGE_BYTES = 1 << 23
_MOST_RECORD_BYTES = _UNIT << 31  # A slot has no more bits for a place.
_UNWEIGHTED = np.empty(0, np.int64)


class _Store(NamedTuple):
    slots: Ids
    starts: Integers
    ends: Integers
    records: Bytes
    """Its length is a power of two. Record 0, to which a free slot leads, equals no key."""
    seed: int
    other_seed: int


class _Scratch(NamedTuple):
    """Room for a batch: each key's hash, its likely record, and the keys that need more work."""

    hashes: Integers
    places: Integers
    pending: Integers


class Table:
    """Counts byte strings, and numbers the distinct ones from 0 in order of first appearance."""

    def __init__(self, keys: int = 0, text_length: int = 0, likely_bytes: int = 0) -> None:
        """It grows as needed, but can start with room for so many keys of so much text.

        Once it is large, it takes `likely_bytes` for its records at once, to spare the copies.
        """
        self._likely_bytes = likely_bytes
        self._scratch = _Scratch(*np.empty((3, _BATCH), np.int64))
        # A secret seed keeps any text from being slow on purpose.
        self._seeds = secrets.randbits(63), secrets.randbits(62)
        self._size, self._used = 0, _UNIT
        self._allocate((keys + _BATCH) * 4 // 3 + 1, (keys + _BATCH) * 2 * _UNIT + text_length)

    @classmethod
    def of(cls, keys: Strings) -> "Table":
        table = cls()
        table.add(keys)
        return table

    def __len__(self) -> int:
        return self._size

    @property
    def used_bytes(self) -> int:
        return self._used + _KEY_OVERHEAD * self._size

    def add(self, keys: Strings, weights: Integers = _UNWEIGHTED) -> Integers:
        """Counts each key once, or by its weight, and returns the id of each."""
        ids, done = np.empty(len(keys), np.int64), 0
        while True:
            done, self._size, self._used = _add(
                self._store, self._size, self._used, keys.arrays, weights, ids, done, self._scratch
            )
            if done == len(keys):
                return ids
            self._grow(keys[done : done + _BATCH].total_length)

    def find(self, keys: Strings) -> Integers:
        """The id of each key, or -1. Several threads may ask at once."""
        ids = np.empty(len(keys), np.int64)
        _find_all(self._store, keys.arrays, ids, _Scratch(*np.empty((3, _BATCH), np.int64)))
        return ids

    def keys(self) -> Strings:
        """The distinct keys by id. Later changes to the table leave them as they are."""
        return Strings(self._store.records, self._store.starts, self._store.ends)[: self._size]

    def take(self) -> tuple[Strings, Integers]:
        """Empties the table, and returns its keys and their counts by id.

        The table stays as large as it was, as more text of the same kind is likely to come.
        """
        keys, counts = self.keys(), np.empty(self._size, np.int64)
        _read_counts(keys.arrays, counts)
        self._size, self._used = 0, _UNIT
        self._allocate(len(self._store.slots), len(self._store.records))
        return keys, counts

    def _allocate(self, slots: int, record_bytes: int) -> None:
        self._store = _Store(*_new_slots(slots), _new_records(record_bytes), *self._seeds)

    def _grow(self, text_length: int) -> None:
        old, needed = self._store, self._used + text_length + _BATCH_BYTES
        if needed > len(old.records):
            likely = self._likely_bytes if needed > _LARGE_BYTES else 0
            records = _new_records(max(_grown(old.records), needed, likely))
            records[: self._used] = old.records[: self._used]
            self._store = old._replace(records=records)
            tag_bits_lost = (len(records) - len(old.records)) // _UNIT
            np.bitwise_and(old.slots, ~np.uint32(tag_bits_lost), out=old.slots)
        else:
            slots, starts, ends = _new_slots(_grown(old.slots))
            starts[: self._size], ends[: self._size] = self.keys().arrays[1:]
            self._store = old._replace(slots=slots, starts=starts, ends=ends)
            _fill_slots(self._store, self.keys().arrays, self._scratch)


def _grown(array: np.ndarray) -> int:
    return len(array) * (4 if array.nbytes < _LARGE_BYTES else 2)


def _new_slots(least: int) -> tuple[Ids, Integers, Integers]:
    """And room for the start and the end of as many keys as they may hold."""
    slots = 1 << (least - 1).bit_length()
    starts, ends = np.empty((2, slots * 3 // 4), np.int64)
    return _aligned(np.zeros(slots + _BUCKET, np.uint32), slots), starts, ends


def _new_records(least: int) -> Bytes:
    length = 1 << (least - 1).bit_length()
    if length > _MOST_RECORD_BYTES:
        raise MemoryError
    records = _aligned(np.empty(length + 64, np.uint8), length)
    records[:_UNIT] = 0xFF
    return records


def _aligned(memory: np.ndarray, length: int) -> np.ndarray:
    """The items of `memory` from the start of a cache line."""
    skipped = -memory.ctypes.data % 64 // memory.itemsize
    return memory[skipped : skipped + length]


@compiled
def _add(
    store: _Store,
    size: int,
    used: int,
    keys: Slices,
    weights: Integers,
    ids: Integers,
    done: int,
    scratch: _Scratch,
) -> tuple[int, int, int]:
    """Adds keys from number `done` on, until a batch might not fit. Returns the three anew."""
    records = store.records
    for first in range(done, len(ids), _BATCH):
        share = slice(first, first + _BATCH)
        batch, its_weights = Slices(keys.data, keys.starts[share], keys.ends[share]), weights[share]
        text_length = _hash(store, batch, scratch)
        if size + _BATCH > len(store.starts) or used + text_length + _BATCH_BYTES > len(records):
            return first, size, used
        misses = _count_short(store, batch, its_weights, ids[share], scratch)
        for pending in scratch.pending[:misses]:
            index = unsigned(pending)
            start, end, code = batch.starts[index], batch.ends[index], scratch.hashes[index]
            place, weight = _find(store, code, keys.data, start, end), _weight(its_weights, index)
            if place:
                store_8(records, place, load_8(records, place) + weight)
                ids[unsigned(first + pending)] = _id(records, place)
                continue
            store_8(records, used, weight)
            store_8(records, used + _LABEL, ((end - start) << 32) | size)
            _insert(store, code, used)
            key_end = append_bytes(records, used + _KEY, keys.data, start, end)
            store.starts[unsigned(size)], store.ends[unsigned(size)] = used + _KEY, key_end
            ids[unsigned(first + pending)] = size
            size, used = size + 1, (key_end + _UNIT - 1) & -_UNIT
    return len(ids), size, used


@compiled
def _find_all(store: _Store, keys: Slices, ids: Integers, scratch: _Scratch) -> None:
    for key in range(len(ids)):
        code = _hash_in_turn(store, keys, key, scratch)
        place = _find(store, code, keys.data, keys.starts[key], keys.ends[key])
        ids[key] = _id(store.records, place) if place else -1


@compiled
def _fill_slots(store: _Store, keys: Slices, scratch: _Scratch) -> None:
    for key in range(len(keys.starts)):
        _insert(store, _hash_in_turn(store, keys, key, scratch), keys.starts[key] - _KEY)


@compiled
def _read_counts(keys: Slices, counts: Integers) -> None:
    for key in range(len(counts)):
        counts[key] = load_8(keys.data, keys.starts[key] - _KEY)


@inlined
def _hash(store: _Store, batch: Slices, scratch: _Scratch) -> int:
    """Puts a batch's hashes into `scratch` and prefetches their buckets. Returns its length."""
    data, starts, ends = batch
    total = long_keys = 0
    for index in range(len(starts)):
        start, length = starts[index], ends[index] - starts[index]
        code = _mix(store, store.other_seed + length, data, start, ends[index])
        scratch.hashes[index] = code
        prefetch(store.slots, _bucket(store, code))
        scratch.pending[unsigned(long_keys)] = index
        long_keys += length > _SHORT
        total += length
    for pending in scratch.pending[:long_keys]:
        code, end = scratch.hashes[unsigned(pending)], ends[unsigned(pending)]
        for at in range(starts[unsigned(pending)] + _SHORT, end, _SHORT):
            code = _mix(store, code, data, at, end)
        scratch.hashes[unsigned(pending)] = code
        prefetch(store.slots, _bucket(store, code))
    return total


@inlined
def _hash_in_turn(store: _Store, keys: Slices, key: int, scratch: _Scratch) -> int:
    """For a loop over all keys, which are hashed a batch at a time."""
    if key % _BATCH == 0:
        share = slice(key, key + _BATCH)
        _hash(store, Slices(keys.data, keys.starts[share], keys.ends[share]), scratch)
    return int(scratch.hashes[key % _BATCH])


@inlined
def _mix(store: _Store, code: int, data: Bytes, start: int, end: int) -> int:
    """A hash of `code` and the first 32 bytes of `data[start:end]`."""
    if start + _SHORT <= len(data):
        a, b, c, d = load_32(data, start, min(end - start, _SHORT))
    else:
        a, b = load_16_bytes(data, start, end)
        c, d = load_16_bytes(data, min(start + 16, end), end)
    front = fold_multiply(a ^ store.seed, b ^ code)
    back = fold_multiply(c ^ store.other_seed, d ^ ~store.seed)
    return int(front ^ back)


@inlined
def _count_short(
    store: _Store, batch: Slices, weights: Integers, ids: Integers, scratch: _Scratch
) -> int:
    """Counts, without a branch, the short keys that are the first match in their bucket.

    Lists the others in `scratch`, and returns how many they are.
    """
    records, (data, starts, ends), misses = store.records, batch, 0
    for index in range(len(ids)):
        code = scratch.hashes[index]
        bucket = _bucket(store, code)
        lanes = _matches(store, bucket, code)
        lane = trailing_zeros(lanes | (1 << (_BUCKET - 1)))
        scratch.places[index] = place = _place(store, bucket + lane) * (lanes != 0)
        prefetch(records, place)
        prefetch(records, place + _KEY + _SHORT - 1)
    for index in range(len(ids)):
        place, start, length = scratch.places[index], starts[index], ends[index] - starts[index]
        label, is_found = load_8(records, place + _LABEL), False
        if start + _SHORT <= len(data):
            shared = trailing_zeros(differ_32(data, start, records, place + _KEY) | (1 << _SHORT))
            is_found = (label >> 32 == length) & (length <= shared)
        store_8(records, place, load_8(records, place) + is_found * _weight(weights, index))
        ids[index] = label & 0xFFFFFFFF
        scratch.pending[unsigned(misses)] = index
        misses += not is_found
    return misses


@inlined
def _weight(weights: Integers, index: int) -> int:
    return int(weights[index]) if len(weights) else 1


@inlined
def _find(store: _Store, code: int, data: Bytes, start: int, end: int) -> int:
    """The place of the record of `data[start:end]`, or 0."""
    bucket, length = _bucket(store, code), end - start
    while True:
        lanes = _matches(store, bucket, code)
        while lanes:
            place = _place(store, bucket + trailing_zeros(lanes))
            key, is_as_long = place + _KEY, load_8(store.records, place + _LABEL) >> 32 == length
            if (
                is_as_long
                and common_prefix(data, start, end, store.records, key, key + length) == length
            ):
                return place
            lanes &= lanes - 1
        if not _is_full(store, bucket):
            return 0
        bucket = _bucket(store, bucket + _BUCKET)


@inlined
def _insert(store: _Store, code: int, place: int) -> None:
    bucket = _bucket(store, code)
    while _is_full(store, bucket):
        bucket = _bucket(store, bucket + _BUCKET)
    free = trailing_zeros(match_16(store.slots, bucket, -1, 0))
    store.slots[unsigned(bucket + free)] = _tag(store, code) | (place >> 4)


@inlined
def _is_full(store: _Store, bucket: int) -> bool:
    return bool(store.slots[unsigned(bucket + _BUCKET - 1)] != 0)


@inlined
def _matches(store: _Store, bucket: int, code: int) -> int:
    return int(match_16(store.slots, bucket, -_units(store), _tag(store, code)))


@inlined
def _bucket(store: _Store, code: int) -> int:
    return code & (len(store.slots) - _BUCKET)


@inlined
def _tag(store: _Store, code: int) -> int:
    """Bits of a hash that its bucket does not use, where no place needs them. One is always set."""
    return ((code >> 32) | (1 << 31)) & -_units(store)


@inlined
def _place(store: _Store, slot: int) -> int:
    return (int(np.int64(store.slots[unsigned(slot)])) & (_units(store) - 1)) * _UNIT


@inlined
def _units(store: _Store) -> int:
    return len(store.records) >> 4


@inlined
def _id(records: Bytes, place: int) -> int:
    return int(load_8(records, place + _LABEL) & 0xFFFFFFFF)
