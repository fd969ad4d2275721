"""Keywords and collocations in SQL that all three table engines take."""


def _cell(observed: str, expected: str) -> str:
    return (
        f"case when {observed} > 0 then ({observed}) * ln(({observed}) / ({expected})) else 0 end"
    )


def _likelihood(*cells: tuple[str, str]) -> str:
    sign = "case when {} < {} then -2 else 2 end".format(*cells[0])
    return f"({sign}) * ({' + '.join(_cell(*cell) for cell in cells)})"


def keywords(target: str, reference: str) -> str:
    """Both are tables of `word` and `n`."""
    both = (
        f"select word, n as x, 0 * n as y from {target} "
        f"union all select word, 0 * n as x, n as y from {reference}"
    )
    summed = f"select word, sum(x) as a, sum(y) as b from ({both}) as sides group by word"
    sizes = (
        f"select cast(sum(x) as double) as c, cast(sum(y) as double) as d from ({both}) as sides"
    )
    likelihood = _likelihood(("a", "c * (a + b) / (c + d)"), ("b", "d * (a + b) / (c + d)"))
    ratio = "log2((greatest(cast(a as double), 0.5) / c) / (greatest(cast(b as double), 0.5) / d))"
    return (
        f"select word, a, b, {likelihood} as score, {ratio} as ratio "
        f"from ({summed}) as terms cross join ({sizes}) as sizes order by score desc, word"
    )


def collocations(pairs: str) -> str:
    """A table of `word`, `n`, and the two words `w1` and `w2`."""
    firsts = f"select w1, cast(sum(n) as double) as f from {pairs} group by w1"
    seconds = f"select w2, cast(sum(n) as double) as s from {pairs} group by w2"
    size = f"select cast(sum(n) as double) as t from {pairs}"
    likelihood = _likelihood(
        ("n", "f * s / t"),
        ("f - n", "f * (t - s) / t"),
        ("s - n", "(t - f) * s / t"),
        ("t - f - s + n", "(t - f) * (t - s) / t"),
    )
    return (
        f"select word, n, {likelihood} as score, log2(n * t / (f * s)) as pmi, "
        f"14 + log2(2 * n / (f + s)) as dice from (select * from {pairs}) as p "
        f"join ({firsts}) as firsts on p.w1 = firsts.w1 "
        f"join ({seconds}) as seconds on p.w2 = seconds.w2 "
        f"cross join ({size}) as sizes order by score desc, word"
    )
