"""What counts as a word."""

from collections.abc import Callable
from functools import cache, partial

from transforms.counting.tokenizers.base import Delimited, Tokenizer
from transforms.counting.tokenizers.boundary import Boundary
from transforms.counting.tokenizers.pattern import Pattern
from transforms.counting.tokenizers.spelling import Spelling
from transforms.counting.tokenizers.words import Words
from transforms.model.errors import require, require_choice
from transforms.model.options import Terms

TOKENIZERS: dict[str, Callable[..., Tokenizer]] = {
    "words": Words,
    "hadoop": partial(Delimited, blanks=b" \t\f"),
    "whitespace": partial(Delimited, blanks=b" \t\f\v"),
    "space": partial(Delimited, blanks=b" "),
    "boundary": Boundary,
}


@cache
def make_tokenizer(terms: Terms) -> Tokenizer:
    if terms.token_pattern is not None:
        return Pattern(lowercase=terms.lowercase, pattern=terms.token_pattern)
    require_choice("tokenizer", terms.tokenizer, TOKENIZERS)
    if terms.tokenizer != "words":
        return TOKENIZERS[str(terms.tokenizer)](lowercase=terms.lowercase)
    spelling = Spelling(terms.lowercase, terms.language, tuple(terms.fold or ()))
    return Words(lowercase=terms.lowercase, spelling=spelling, within_phrases=terms.within_phrases)


def require_no_spaces(terms: Terms, option: str) -> None:
    """For what tells the words of a term apart by the spaces between them."""
    require(
        not make_tokenizer(terms).allows_spaces,
        f"{option} needs a tokenizer whose words hold no spaces, such as words or whitespace",
    )
