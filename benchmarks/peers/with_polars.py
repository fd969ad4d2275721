from glob import glob

import polars as pl

from benchmarks.peers import scores
from benchmarks.work import Work

WORD = pl.col("word")


def count(work: Work, target: str) -> None:
    _rows(work).sink_csv(target, separator="\t", include_header=False, quote_style="never")


def _rows(work: Work) -> pl.LazyFrame:
    if work.input_format == "keywords":
        target, reference = map(_result, work.input.split(","))
        return pl.SQLContext(one=target, two=reference).execute(scores.keywords("one", "two"))
    if work.input_format == "collocations":
        words = WORD.str.split_exact(" ", 1).struct.rename_fields(["w1", "w2"]).struct.unnest()
        pairs = _result(work.input).with_columns(words).collect()
        return pl.SQLContext(pairs=pairs).execute(scores.collocations("pairs"))
    if work.input_format == "counts":
        rows = _result(work.input).group_by("word").sum()
    else:
        rows = pl.concat(_counts(work, length) for length in work.lengths)
    if work.only:
        rows = _listed(work).join(rows, on="word", how="left").fill_null(0)
    rows = rows.filter(pl.col("n") >= work.min_count) if work.min_count > 1 else rows
    if work.sort == "count":
        rows = rows.sort("n", "word", descending=[True, False])
    else:
        rows = rows.sort(work.keys.split(", "))
    return rows.head(work.top) if work.top else rows


def _counts(work: Work, length: int) -> pl.LazyFrame:
    documents, text = _scan(work), pl.col("text")
    if work.pattern:
        matches = (text.str.to_lowercase() if work.lowercase else text).str.extract_all(
            work.pattern
        )
        if not work.spans_first:
            return _grouped(documents, matches)
        spans = _grouped(documents, text.str.split(" ")).rename({"word": "text"})
        words = spans.select("n", word=matches).explode("word")
        return words.filter(WORD != "").group_by("word").agg(pl.sum("n"))
    blanks = sorted({*work.blanks, "\r"})  # Polars does not end a line at a lone CR.
    text = text.str.replace_many(blanks, [" "]) if work.blanks else text
    tokens = text.str.split(" ")
    if length > 1:
        words = documents.with_row_index().select("index", word=tokens).explode("word")
        columns = {f"w{at}": WORD.shift(-at) for at in range(length)}
        within = pl.col("index") == pl.col("index").shift(1 - length)
        grams = words.filter(WORD != "").select(**columns, within=within).filter("within")
        spelled = pl.concat_str(*columns, separator=" ").alias("word")
        if work.only:
            wanted = grams.select(spelled).join(_listed(work), on="word", how="semi")
            return wanted.group_by("word").len("n")
        return grams.group_by(*columns).len("n").select(spelled, "n")
    rows = _grouped(documents, tokens, *filter(None, [work.group_by]))
    if work.document_frequency:
        return rows.join(_grouped(documents, tokens.list.unique()), on="word")
    # As we do, lower-case each distinct word and not the text.
    return rows.group_by(WORD.str.to_lowercase()).agg(pl.sum("n")) if work.lowercase else rows


def _scan(work: Work) -> pl.LazyFrame:
    schema = dict.fromkeys(filter(None, ["text", work.group_by]), pl.String)
    if work.text_field:
        chats = pl.scan_ndjson(
            work.input, schema={"messages": pl.List(pl.Struct({"content": pl.String}))}
        )
        return chats.select(text=pl.col("messages").explode().struct.field("content"))
    if work.input_format == "jsonl":
        return pl.scan_ndjson(work.input, schema=schema)
    if work.input_format == "json":
        return pl.concat(pl.read_json(path, schema=schema) for path in glob(work.input)).lazy()
    if work.input_format == "csv":
        return pl.scan_csv(work.input, infer_schema=False)
    if work.input_format == "parquet":
        return pl.scan_parquet(work.input)
    return pl.scan_lines(work.input, name="text")


def _result(path: str) -> pl.LazyFrame:
    schema = pl.Schema({"word": pl.String, "n": pl.Int64})
    return pl.scan_csv(path, separator="\t", has_header=False, quote_char=None, schema=schema)


def _listed(work: Work) -> pl.LazyFrame:
    return pl.scan_lines(str(work.only), name="word")


def _grouped(documents: pl.LazyFrame, tokens: pl.Expr, *groups: str) -> pl.LazyFrame:
    words = documents.select(*groups, word=tokens).explode("word")
    return words.filter(WORD != "").group_by(*groups, "word").len("n")
