"""Beam transforms that count words exactly."""

import runners.patches  # noqa: F401  Without these, no pipeline can be built in a notebook.
from transforms.count_per_element import CountPerElement
from transforms.count_words import CountWords, CountWordsPerKey
from transforms.extract_words import ExtractWords
from transforms.inputs.line_files import read_phrases
from transforms.inputs.stop_words import read_stop_words
from transforms.model.errors import UsageError, WordCountError
from transforms.read_counts import ReadCounts
from transforms.read_text import ReadText
from transforms.score_collocations import ScoreCollocations
from transforms.score_keywords import ScoreKeywords
from transforms.select_terms import SelectTerms
from transforms.skip_stop_words import SkipStopWords
from transforms.unpack import Unpack
from transforms.write_counts import WriteCounts
from transforms.write_report import WriteReport

__all__ = [
    "CountPerElement",
    "CountWords",
    "CountWordsPerKey",
    "ExtractWords",
    "ReadCounts",
    "ReadText",
    "ScoreCollocations",
    "ScoreKeywords",
    "SelectTerms",
    "SkipStopWords",
    "Unpack",
    "UsageError",
    "WordCountError",
    "WriteCounts",
    "WriteReport",
    "read_phrases",
    "read_stop_words",
]
