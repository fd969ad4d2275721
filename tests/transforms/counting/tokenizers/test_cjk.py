"""Chinese and Japanese are cut into short spans, and still give the words that ICU finds."""

import random

from hamcrest import assert_that, equal_to

from tests import reference
from transforms.counting.kernel.arrays import as_bytes
from transforms.counting.tokenizers import make_tokenizer
from transforms.model.options import Terms

WORDS = make_tokenizer(Terms())
COMMON = (
    "的一是不了人我在有他这中大来上国个到说们为子和你地出道也时年得就那要下以生会自着去之过家学对可"
    "日本語東京行見気食新聞電車のにはをたがでてとしれさあるいうかきくすっなまらりんアイスタトラルン"
)
# What ICU normalizes, joins by a rule, or splits according to its neighbours.
AWKWARD = "ーｰﾞﾟｶ々ゝ・㍿𠮟\u3099\u0301\u200d_1a。、，：（）"


def spans(text):
    return WORDS.spans(as_bytes(text.encode()))


def test_spans_end_where_no_word_goes_on():
    assert_that(
        spans("的猫。コーヒーカップ").to_list(), equal_to(["的", "猫", "。", "コーヒーカップ"])
    )


def test_cuts_change_no_word():
    chance = random.Random(0)
    for alphabet in (COMMON, COMMON + AWKWARD * 3):
        text = "\n".join("".join(chance.choices(alphabet, k=20)) for _ in range(3000))
        assert_that(WORDS.split(spans(text))[0].to_list(), equal_to(reference.words(text)))
