"""ClickHouse in process. Its own splitting at whitespace is our `whitespace` tokenizer."""

import shutil
import tempfile
from dataclasses import replace

import chdb

from benchmarks.peers import scores
from benchmarks.work import Work

_FORMATS = {
    "text": "LineAsString",
    "jsonl": "JSONEachRow",
    "json": "JSONEachRow",
    "csv": "CSVWithNames",
    "parquet": "Parquet",
}
_SETTINGS = "format_tsv_null_representation = '', input_format_tsv_detect_header = 0"


def count(work: Work, target: str) -> None:
    if work.input.endswith(".bz2"):  # No peer reads it, so it is first unpacked on all cores.
        import indexed_bzip2

        with tempfile.NamedTemporaryFile() as plain, indexed_bzip2.open(work.input, 0) as packed:
            shutil.copyfileobj(packed, plain, 1 << 22)
            plain.flush()
            return count(replace(work, input=plain.name), target)
    chdb.query(
        f"{_query(work)} into outfile {_quoted(target)} format TabSeparatedRaw settings {_SETTINGS}"
    )
    return None


def _query(work: Work) -> str:
    if work.input_format == "keywords":
        return scores.keywords(*map(_result, work.input.split(",")))
    if work.input_format == "collocations":
        words = "splitByChar(' ', word)[1] w1, splitByChar(' ', word)[2] w2"
        return scores.collocations(f"(select word, n, {words} from {_result(work.input)})")
    if work.input_format == "counts":
        rows = f"select word, sum(n) total from {_result(work.input)} group by word"
    else:
        rows = " union all ".join(_counts(work, length) for length in work.lengths)
    if work.only:
        rows = f"select word, total from {_listed(work)} l left join ({rows}) r using word"
    kept = f"where total >= {work.min_count}" if work.min_count > 1 else ""
    order = "total desc, word" if work.sort == "count" else work.keys
    limit = f"limit {work.top}" if work.top else ""
    return f"select * from ({rows}) {kept} order by {order} {limit}"


def _counts(work: Work, length: int) -> str:
    tokens, source = "splitByWhitespace(text)", _source(work)
    if work.token_pattern:
        tokens = f"extractAll(text, {_quoted(work.token_pattern)})"
    elif work.tokenizer != "whitespace":
        tokens = "tokens(lower(text))" if work.lowercase else "tokens(text)"
    lists = f"(select {tokens} tokens from {source})"
    if work.document_frequency:
        return (
            f"select word, count() total, countIf(nth = 1) from {lists} "
            "array join tokens as word, arrayEnumerateUniq(tokens) as nth group by word"
        )
    wanted = f"where word in {_listed(work)}" if work.only else ""
    if length == 1:
        return (
            f"select {work.keys}, count() total from {source} "
            f"array join {tokens} as word {wanted} group by {work.keys}"
        )
    names = [f"w{at}" for at in range(length)]
    slices = (
        f"arraySlice(tokens, {at + 1}, length(tokens) - {length - 1})" for at in range(length)
    )
    joined = ", ".join(map("{} as {}".format, slices, names))
    grams = f"(select tokens from {lists} where length(tokens) >= {length}) array join {joined}"
    if work.only:  # Most n-grams need not be spelled out.
        firsts = f"(select splitByChar(' ', word)[1] from {_listed(work)})"
        grams = f"(select {', '.join(names)} from {grams} where w0 in {firsts})"
    word = f"concatWithSeparator(' ', {', '.join(names)})"
    return f"select {word} word, count() total from {grams} {wanted} group by word"


def _source(work: Work) -> str:
    file = f"file({_quoted(work.input)}, {_FORMATS[work.input_format]}, '%s')"
    if work.text_field:
        chats = file % "messages Array(Tuple(content String))"
        return f"(select arrayJoin(messages.content) text from {chats})"
    return file % ("text String" + f", {work.group_by} String" * bool(work.group_by))


def _result(path: str) -> str:
    return f"file({_quoted(path)}, TabSeparatedRaw, 'word String, n UInt64')"


def _listed(work: Work) -> str:
    return f"(select word from file({_quoted(str(work.only))}, LineAsString, 'word String'))"


def _quoted(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
