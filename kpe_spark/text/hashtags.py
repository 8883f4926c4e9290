"""Splits the words that a hashtag runs together: #climatechange, #STOPTHEWAR, #iloveParis.

A run is cut where that gives the cheapest sequence of words, if that is cheaper than the run as
one word, known or not. The costs are English.
"""

from typing import NamedTuple

import numpy as np

from kpe_spark.columnar.hashing import NO_HASH, SEED, add_byte, finish
from kpe_spark.columnar.jit import kernel, step
from kpe_spark.text import hashtag_costs as table
from kpe_spark.text.characters import DIGIT, LOWER, UPPER, Text
from kpe_spark.text.hashtag_costs import ABSENT, PER_NAT, Costs, cost_of, english_costs, pair_hash
from kpe_spark.text.tokens import (
    IN_HASHTAG,
    LONGEST_WORD,
    OPENS_HASHTAG,
    WORD,
    Tokens,
    word_kind,
)

_SHORTEST_RUN, _SHORTEST_INNER_RUN, _SHORTEST_UNKNOWN = 4, 5, 4
_SHORT_WORD, _LONGEST_PART = 3, 15
# The costs of words that come once in 30,000 and in 400,000. A familiar word is never split.
_COMMON, _FAMILIAR = 83, 103
# A capital suggests a name or an acronym. An author who marks some words has probably marked all.
_CAPITAL_MARGIN, _INNER_MARGIN = PER_NAT, 2 * PER_NAT
_NUMBER_COST, _HANDED_BACK_COST = 8 * PER_NAT, 3 * PER_NAT
_BEAM, _NEVER = 2 * PER_NAT, 1 << 20


class _Found(NamedTuple):
    """The known words that begin at one place, with their costs alone and after the word before."""

    ends: np.ndarray
    hashes: np.ndarray
    costs: np.ndarray
    paired: np.ndarray


class _Paths(NamedTuple):
    """Row `i` is the cheapest reading of a run's first `i` bytes: its total, and its last word."""

    totals: np.ndarray
    starts: np.ndarray
    hashes: np.ndarray
    costs: np.ndarray
    found: _Found


class _Cuts(NamedTuple):
    """A new word begins at byte `places[i]`, inside token `tokens[i]`.

    The tokens in `moved` hand their first letter back to the token before.
    """

    tokens: np.ndarray
    places: np.ndarray
    moved: np.ndarray


def split_hashtags(text: Text, tokens: Tokens, costs: Costs | None = None) -> Tokens:
    """The tokens, with one for each word of a hashtag."""
    cuts = _find_cuts(text, tokens, costs or english_costs())
    return _cut(text, tokens, cuts) if len(cuts.tokens) or len(cuts.moved) else tokens


@step
def _add_folded(state: np.uint64, text: Text, at: int) -> np.uint64:
    return add_byte(state, text.data[np.uint32(at)] | 0x20)


@step
def _whole_cost(text: Text, start: int, end: int, costs: Costs) -> int:
    """The cost of a run as one word, or 0 where it must stay whole."""
    state, plain = SEED, True
    for at in range(start, end):
        state = _add_folded(state, text, at)
        plain &= text.classes[np.uint32(at)] <= DIGIT
    cost = cost_of(costs.words, finish(state))
    if cost < _FAMILIAR or not plain:
        return 0
    return cost if cost < ABSENT else _unknown_cost(end - start, costs)


@step
def _unpaired_cost(cost: int, letters: int, last: bool, costs: Costs) -> int:
    """Short words can spell anything, so a split that needs them is suspect."""
    if letters > _SHORT_WORD:
        return cost
    cost += (cost >= _COMMON) * costs.penalties[table.RARE_SHORT]
    if letters <= 2:
        cost += costs.penalties[table.ONE if letters == 1 else table.TWO]
        cost += last * costs.penalties[table.SHORT_LAST]
    return cost


@step
def _unknown_cost(letters: int, costs: Costs) -> int:
    return costs.penalties[table.UNKNOWN] + letters * costs.penalties[table.LETTER]


@step
def _offer(paths: _Paths, start: int, end: int, added: int, word: np.uint64, cost: int) -> None:
    total, at = paths.totals[np.uint32(start)] + added, np.uint32(end)
    if total < paths.totals[at]:
        paths.totals[at], paths.starts[at] = total, start
        paths.hashes[at], paths.costs[at] = word, cost


@step
def _offer_words(text: Text, run: int, start: int, size: int, costs: Costs, paths: _Paths) -> None:
    """Extend the reading that ends at `start` by each known word, short of the whole run."""
    found = paths.found
    state, previous, known = SEED, paths.hashes[start], np.uint32(0)
    # All look-ups come before any branch on them, so that their cache misses overlap.
    for end in range(start + 1, min(size - (start == 0), start + _LONGEST_PART) + 1):
        state = _add_folded(state, text, run + end - 1)
        word = finish(state)
        cost = cost_of(costs.words, word)
        found.ends[known], found.hashes[known], found.costs[known] = end, word, cost
        known = np.uint32(known + (cost < ABSENT))
    for i in range(known):
        found.paired[i] = cost_of(costs.pairs, pair_hash(previous, found.hashes[i]))
    for i in range(known):
        end, cost = found.ends[i], found.costs[i]
        added = min(found.paired[i], _unpaired_cost(cost, end - start, end == size, costs))
        _offer(paths, start, end, added, found.hashes[i], cost)


@step
def _is_overtaken(paths: _Paths, start: int, size: int) -> bool:
    """Whether some reading gets further for much less, as climate does than cli mat."""
    least = _NEVER
    for end in range(start + 1, min(size, start + _LONGEST_PART) + 1):
        least = min(least, paths.totals[np.uint32(end)])
    return least + _BEAM < paths.totals[start]


@step
def _holds_together(text: Text, run: int, at: int) -> bool:
    """There is no cut inside a number, or after the capital of iNever."""
    before, here = text.classes[at - 1], text.classes[at]
    opened = before == UPPER and here == LOWER and at > run + 1 and text.classes[at - 2] == LOWER
    return opened or before == here == DIGIT


@step
def _ends_an_acronym(text: Text, at: int) -> bool:
    """By its capitals alone, #NFLdraft is NF and Ldraft."""
    return text.classes[at - 1] == UPPER and text.classes[at] == UPPER


@step
def _read(text: Text, run: int, size: int, limit: int, costs: Costs, paths: _Paths) -> bool:
    """Fill `paths`, and say whether some split of the run costs less than `limit`."""
    for at in range(size + 1):
        paths.totals[at] = limit
    paths.totals[0], paths.hashes[0] = 0, NO_HASH
    if _ends_an_acronym(text, run):
        _offer(paths, 0, 1, _HANDED_BACK_COST, NO_HASH, ABSENT)
    letter, unknown_start = costs.penalties[table.LETTER], 0
    for start in range(size + 1):
        if start >= _SHORTEST_UNKNOWN:
            # Every letter of an unknown word costs the same, so one start is best for all ends.
            latest = start - _SHORTEST_UNKNOWN
            carried = paths.totals[unknown_start] + letter * (latest - unknown_start)
            unknown_start = latest if paths.totals[latest] < carried else unknown_start
            added = _unknown_cost(start - unknown_start, costs)
            added += costs.penalties[table.UNKNOWN_PART]
            _offer(paths, unknown_start, start, added, NO_HASH, ABSENT)
        if 0 < start < size and _holds_together(text, run, run + start):
            paths.totals[start] = _NEVER
        if start == size or paths.totals[start] >= limit or _is_overtaken(paths, start, size):
            continue
        _offer_words(text, run, start, size, costs, paths)
        if text.classes[run + start] == DIGIT:
            end = start + 1
            while end < size and text.classes[run + end] == DIGIT:
                end += 1
            _offer(paths, start, end, _NUMBER_COST, NO_HASH, 0)
    return paths.totals[size] < limit


@step
def _names_a_model(paths: _Paths, start: int, end: int) -> bool:
    """Whether a number belongs to the word before it: covid19 and mh370, but not top 10."""
    is_number = paths.costs[end] == 0
    return is_number and (paths.costs[start] >= _COMMON or start - paths.starts[start] == 1)


@step
def _limit(text: Text, tokens: Tokens, token: int, costs: Costs) -> int:
    """What a split of a hashtag's token must cost less than."""
    start, end = tokens.starts[token], tokens.ends[token]
    last = token + 1 == len(tokens.flags)
    followed = not last and tokens.flags[token + 1] & (IN_HASHTAG | OPENS_HASHTAG) == IN_HASHTAG
    inner = not tokens.flags[token] & OPENS_HASHTAG or (
        followed and text.classes[tokens.starts[token + 1]] != DIGIT
    )
    short = end - start < (_SHORTEST_INNER_RUN if inner else _SHORTEST_RUN)
    if short or tokens.kinds[token] != WORD or text.data[start - 1] == ord("$"):
        return 0
    margin = _CAPITAL_MARGIN * (text.classes[start] == UPPER) + _INNER_MARGIN * inner
    return _whole_cost(text, start, end, costs) - margin


@kernel
def _find_cuts(text: Text, tokens: Tokens, costs: Costs) -> _Cuts:
    rows, hashes = (
        np.empty((6, LONGEST_WORD + 1), np.int64),
        np.empty((2, LONGEST_WORD + 1), np.uint64),
    )
    found = _Found(rows[0], hashes[0], rows[1], rows[2])
    paths = _Paths(rows[3], rows[4], hashes[1], rows[5], found)
    cut_tokens, cuts = np.empty(len(text.data), np.int32), np.empty(len(text.data), np.int32)
    moved = np.empty(len(tokens.flags), np.int32)
    count = moves = 0
    # Backwards, because a path is followed from its end.
    for token in range(len(tokens.flags) - 1, -1, -1):
        if not tokens.flags[np.uint32(token)] & IN_HASHTAG:
            continue
        run, limit = tokens.starts[token], _limit(text, tokens, token, costs)
        end = tokens.ends[token] - run
        if limit > 0 and _read(text, run, end, limit, costs, paths):
            while paths.starts[end] > 0:
                start = paths.starts[end]
                if start == 1 and _ends_an_acronym(text, run):
                    moved[moves] = token
                    moves += 1
                elif not _names_a_model(paths, start, end):
                    cut_tokens[count], cuts[count] = token, run + start
                    count += 1
                end = start
    return _Cuts(cut_tokens[:count][::-1].copy(), cuts[:count][::-1].copy(), moved[:moves])


@step
def _repeat(source: np.ndarray, repeated: np.ndarray, target: np.ndarray) -> None:
    """Copy `source`, with one more copy of a row for each time that `repeated` names it."""
    first = 0
    for shift in range(len(repeated) + 1):
        last = repeated[shift] if shift < len(repeated) else len(source) - 1
        rows, into = source[first : last + 1], target[first + shift :]
        for row in range(len(rows)):
            into[row] = rows[row]
        first = last


@kernel
def _cut(text: Text, tokens: Tokens, found: _Cuts) -> Tokens:
    cut_tokens, cuts, moved = found
    size = len(tokens.starts) + len(cuts)
    starts, ends = np.empty(size, np.int32), np.empty(size, np.int32)
    kinds, flags = np.empty(size, np.uint8), np.empty(size, np.uint8)
    _repeat(tokens.starts, cut_tokens, starts)
    _repeat(tokens.ends, cut_tokens, ends)
    _repeat(tokens.kinds, cut_tokens, kinds)
    _repeat(tokens.flags, cut_tokens, flags)
    for token in moved:
        row = token + np.searchsorted(cut_tokens, token)
        ends[row - 1] = starts[row] = starts[row] + 1
    for earlier, cut in enumerate(cuts):
        left = cut_tokens[earlier] + earlier
        ends[left], starts[left + 1], flags[left + 1] = cut, cut, IN_HASHTAG
        kinds[left] = word_kind(text, starts[left], cut)
        kinds[left + 1] = word_kind(text, cut, ends[left + 1])
    offsets, earlier = tokens.offsets.copy(), 0
    for passage in range(len(offsets)):
        while earlier < len(cuts) and cut_tokens[earlier] < offsets[passage]:
            earlier += 1
        offsets[passage] += earlier
    return Tokens(starts, ends, kinds, flags, offsets)
