import duckdb

from benchmarks.peers import scores
from benchmarks.work import Work

_UNQUOTED = "quote='', escape='', header=false, auto_detect=false, strict_mode=false"
_LINES = f"columns={{'text': 'VARCHAR'}}, delim='\x01\x02', max_line_size=8000000, {_UNQUOTED}"


def count(work: Work, target: str) -> None:
    duckdb.execute("set enable_progress_bar=false")
    options = "delimiter '\t', header false, quote ''"
    duckdb.execute(f"copy ({_query(work)}) to {_quoted(target)} ({options})")


def _query(work: Work) -> str:
    if work.input_format == "keywords":
        return scores.keywords(*map(_result, work.input.split(",")))
    if work.input_format == "collocations":
        words = "split_part(word, ' ', 1) w1, split_part(word, ' ', 2) w2"
        table = f"select word, n, {words} from {_result(work.input)}"
        return f"with pairs as materialized ({table}) {scores.collocations('pairs')}"
    if work.input_format == "counts":
        rows = f"select word, sum(n)::bigint n from {_result(work.input)} group by word"
    else:
        rows = " union all ".join(f"({_counts(work, length)})" for length in work.lengths)
    if work.only:
        rows = f"select word, coalesce(n, 0) n from {_listed(work)} left join ({rows}) using (word)"
    if work.min_count > 1:
        rows = f"from ({rows}) where n >= {work.min_count}"
    order = "n desc, word" if work.sort == "count" else work.keys
    return f"from ({rows}) order by {order} {f'limit {work.top}' if work.top else ''}"


def _counts(work: Work, length: int) -> str:
    source = _source(work)
    if work.pattern:
        text = "lower(text)" if work.lowercase else "text"
        matches = f"regexp_extract_all({text}, '{work.pattern}')"
        if not work.spans_first:
            return _grouped(work, matches)
        counted = _grouped(work, "string_split(text, ' ')")
        words = f"select unnest({matches}) word, n from ({counted}) spans(text, n)"
        return f"select word, sum(n)::bigint n from ({words}) group by word"
    text = "text"
    for blank in work.blanks:
        text = f"replace({text}, chr({ord(blank)}), ' ')"
    tokens = f"string_split({text}, ' ')"
    if work.document_frequency:
        both = "unnest(tokens) word, 1 n, 0 d from t union all "
        both += "select unnest(list_distinct(tokens)), 0, 1 from t"
        return (
            f"with t as not materialized (select {tokens} tokens from {source}) select word, "
            f"sum(n)::bigint n, sum(d)::bigint from (select {both}) where word <> '' group by word"
        )
    if length > 1:
        lists = f"(select list_filter({tokens}, lambda x: x <> '') t from {source})"
        columns = ", ".join(f"unnest(t[{at + 1}:{at - length}]) w{at}" for at in range(length))
        words = ", ".join(f"w{at}" for at in range(length))
        return (
            f"select concat_ws(' ', {words}) word, count(*) n from "
            f"(select {columns} from {lists} where len(t) >= {length}) "
            + (f"where word in {_listed(work)} group by word" if work.only else f"group by {words}")
        )
    rows = _grouped(work, tokens)
    # As we do, lower-case each distinct word and not the text.
    lowered = f"select lower(word) word, sum(n)::bigint n from ({rows}) group by 1"
    return lowered if work.lowercase else rows


def _grouped(work: Work, tokens: str) -> str:
    words = f"select *, unnest({tokens}) word from {_source(work)}"
    wanted = f"in {_listed(work)}" if work.only else "<> ''"
    return f"select {work.keys}, count(*) n from ({words}) where word {wanted} group by {work.keys}"


def _source(work: Work) -> str:
    path = _quoted(work.input)
    if work.text_field:
        chats = f"read_ndjson({path}, columns={{'messages': 'STRUCT(content VARCHAR)[]'}})"
        return f"(select unnest(messages).content as text from {chats})"
    columns = dict.fromkeys(filter(None, ["text", work.group_by]), "VARCHAR")
    return {
        "text": f"read_csv({path}, {_LINES})",
        "jsonl": f"read_ndjson({path}, columns={columns})",
        "json": f"read_json({path}, columns={columns}, format='array')",
        "csv": f"read_csv({path}, all_varchar=true, delim=',', quote='\"', max_line_size=8000000)",
        "parquet": f"read_parquet({path})",
    }[work.input_format]


def _result(path: str) -> str:
    columns = {"word": "VARCHAR", "n": "BIGINT"}
    return f"read_csv({_quoted(path)}, columns={columns}, delim='\t', {_UNQUOTED})"


def _listed(work: Work) -> str:
    return f"(select text word from read_csv({_quoted(str(work.only))}, {_LINES}))"


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
