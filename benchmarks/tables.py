"""The figures as the Markdown tables of docs/benchmarks.md. Bold marks a limit that is missed."""

from collections.abc import Iterable, Iterator, Sequence

from cases import PYTHON, Case
from figures import MOST_GROWTH, Figure, by_case, checks_of, every_check, growth

_WORST = 12


def markdown(figures: Sequence[Figure]) -> str:
    measured = [it for it in figures if not it.failure]
    headlines, cases = [it for it in measured if it.part], by_case(measured)
    calls = {it: cases[it] for it in cases if (it.command, it.interface) == ("extract", PYTHON)}
    others = {it: cases[it] for it in cases if it not in calls}
    checks = every_check(measured)
    misses = [it for it in checks if it.gap > 1]
    sections = {
        "Headlines": _table(
            "work | documents/s: | peer | its documents/s: | ratio: | target:",
            (_headline(it) for it in headlines if it.peer),
        ),
        "Start-up and workers' memory": _table(
            "work | seconds: | MB: | limit:", (_limited(it) for it in headlines if not it.peer)
        ),
        "Methods, in Python on one core": _table(
            "method | text | ms a call: | × yake: | batch: | documents/s: | × yake: | MB: "
            "| ten times the input: | ten times the length:",
            _methods(calls),
        ),
        "Commands and interfaces": _table(
            "command | method | interface | documents | seconds: | MB: | ten times the size:",
            (_command(it, others) for it in others.values()),
        ),
        f"The worst gaps: {len(misses)} of {len(checks)} limits are missed": _table(
            "what | measured | limit | share of the limit:",
            (
                [it.name, it.found, it.limit, _marked(f"{it.gap:.2f}", it.gap > 1)]
                for it in checks[: max(_WORST, len(misses))]
            ),
        ),
        "Failed": _table("what | why", ([it.name, it.failure] for it in figures if it.failure)),
    }
    return "\n".join(f"### {title}\n\n{table}" for title, table in sections.items() if table)


def _table(heading: str, rows: Iterable[Sequence[str]]) -> str:
    """A colon after a column's name sets it to the right."""
    names, body = heading.split(" | "), [[it.replace("|", "/") for it in row] for row in rows]
    lines = [f"| {' | '.join(row)} |\n" for row in [[it.rstrip(":") for it in names], *body]]
    lines.insert(1, f"|{'|'.join('--:' if it.endswith(':') else '---' for it in names)}|\n")
    return "".join(lines) if body else ""


def _headline(it: Figure) -> list[str]:
    rates = _rate(it.documents, it.seconds), it.peer, _rate(it.documents, it.peer_seconds)
    return [it.work, *rates, _ratio(it), _number(it.least_ratio)]


def _limited(it: Figure) -> list[str]:
    limit = f"{it.most_seconds:g} s" if it.most_seconds else f"{it.most_megabytes:,.0f} MB"
    return [it.work, _number(it.seconds), _number(it.megabytes), _marked(limit, _misses(it))]


def _methods(cases: dict[Case, Figure]) -> Iterator[list[str]]:
    """A row for each method and kind of text, with its largest batch and its longest text."""
    for kind in dict.fromkeys((it.method, it.text) for it in cases):
        own = [cases[it] for it in sorted(cases) if (it.method, it.text) == kind]
        call = [it for it in own if (it.documents, it.length) == (1, 1)]
        batch = [it for it in own if it.documents > 1][-1:]
        longest = [it for it in own if it.length > 1][-1:]
        yield [
            f"`{kind[0]}`",
            kind[1],
            *next(([_number(1000 * (it.seconds or 0)), _ratio(it)] for it in call), [""] * 2),
            *next((_batch(it, cases) for it in batch), [""] * 5),
            next((_growth(it, cases) for it in longest), ""),
        ]


def _batch(it: Figure, cases: dict[Case, Figure]) -> list[str]:
    rate = _rate(it.documents, it.seconds)
    return [f"{it.documents:,}", rate, _ratio(it), _number(it.megabytes), _growth(it, cases)]


def _command(it: Figure, cases: dict[Case, Figure]) -> list[str]:
    cost = _marked(_number(it.seconds), _misses(it)), _number(it.megabytes), _growth(it, cases)
    size = it.name.rpartition(", ")[2]
    return [f"`{it.command}`", it.method and f"`{it.method}`", it.interface, size, *cost]


def _growth(it: Figure, cases: dict[Case, Figure]) -> str:
    return " / ".join(_marked(f"{by:.1f}", by > MOST_GROWTH) for by in growth(it, cases) or ())


def _ratio(it: Figure) -> str:
    return _marked(_number(it.ratio), bool(it.least_ratio) and _misses(it))


def _misses(it: Figure) -> bool:
    return any(check.gap > 1 for check in checks_of(it))


def _rate(documents: int, seconds: float | None) -> str:
    return _number(documents / seconds if seconds else None)


def _number(value: float | None) -> str:
    if value is None:
        return ""
    return f"{float(f'{value:.4g}'):,.0f}" if value >= 100 else f"{value:.3g}"


def _marked(text: str, is_missed: bool) -> str:
    return f"**{text}**" if is_missed else text
