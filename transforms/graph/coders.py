"""How packed elements travel. Beam samples sizes by encoding, unless a coder knows better."""

import pickle

import apache_beam as beam
import zstandard

from transforms.counting.counts import Counts
from transforms.counting.elements import Bag


class BagCoder(beam.coders.Coder):
    def encode(self, bag: Bag) -> bytes:
        return zstandard.compress(pickle.dumps(bag, protocol=5), level=1)

    def decode(self, encoded: bytes) -> Bag:
        return pickle.loads(zstandard.decompress(encoded))

    def estimate_size(self, bag: Bag) -> int:
        return bag.numbers.nbytes


class CountsCoder(beam.coders.Coder):
    def encode(self, counts: Counts) -> bytes:
        return pickle.dumps(counts, protocol=5)

    def decode(self, encoded: bytes) -> Counts:
        return pickle.loads(encoded)

    def estimate_size(self, counts: Counts) -> int:
        return sum(len(page.content) for page in counts.pages + counts.piles)


beam.coders.registry.register_coder(Bag, BagCoder)
beam.coders.registry.register_coder(Counts, CountsCoder)
