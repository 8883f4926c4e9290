"""Build the table of costs by which hashtags are split into words.

python scripts/build_hashtag_words.py DATA [--without wordfreq]
"""

import argparse
import itertools
import math
import re
import zlib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import wordfreq
from corpora import held_out_posts, read_raw_posts
from safetensors.numpy import save_file

from kpe_spark.columnar import strings
from kpe_spark.columnar.hashing import hash_strings
from kpe_spark.text import hashtag_costs as table
from kpe_spark.text.characters import classify
from kpe_spark.text.hashtag_costs import ABSENT, PER_NAT, Costs
from kpe_spark.text.hashtags import split_hashtags
from kpe_spark.text.tokens import tokenise

SHARES = {"wordfreq": 0.45, "posts": 0.25, "hashtags": 0.3}
MOST_WORDS, MOST_PAIRS, LEAST_USES = 200_000, 160_000, 3
RARE = 5e-7
# Of the words that follow a word, the share that pair counts explain, and how counts are smoothed.
PAIR_SHARE, DISCOUNT, PRIOR_USES, HASHTAG_WEIGHT = 0.6, 0.8, 10, 2
# A name that is cut up is a worse fault than a phrase that is left whole.
ONE_WORD_WEIGHT = 1.5

_UNREAD = re.compile(r"https?:\S*|www\.\S+|@\w+|&\w+;|\\u\w{4}|\burl\b")
_HASHTAG = re.compile(r"#([A-Za-z0-9]+)(?!\w)")
_WORD_OR_BREAK = re.compile(r"[#$] ?\w+|\w+|[^\w\s-]+")
_PLAIN = re.compile(r"[0-9]*[a-z][a-z0-9]*")


class Counts(NamedTuple):
    words: Counter[str]
    pairs: Counter[tuple[str, str]]


def split(tags: list[str], costs: Costs | None) -> list[list[str]]:
    """Each tag's words in lower case: by its capitals alone, or by `costs` too."""
    text = classify(strings.from_list([f"#{tag}" for tag in tags]))
    tokens = tokenise(text) if costs is None else split_hashtags(text, tokenise(text), costs)
    data = text.data.tobytes()
    words = [data[a:b].decode().lower() for a, b in zip(tokens.starts, tokens.ends, strict=True)]
    return [words[a:b] for a, b in itertools.pairwise(tokens.offsets)]


def usable_posts(data: Path) -> list[str]:
    """One post for each sequence of letters, less those of a dev or test split."""

    def letters(text: str) -> str:
        return re.sub(r"^(rt)+|[^a-z]+", "", _UNREAD.sub("", text.lower()))

    held = set(map(letters, held_out_posts(data)))
    posts = {letters(post["text"]): post["text"] for post in read_raw_posts(data)}
    return [_UNREAD.sub(" . ", text) for key, text in posts.items() if key not in held]


def marked_tags(posts: list[str]) -> dict[str, list[str]]:
    """Tags in lower case, with the words that their authors most often marked by capitals."""
    uses = Counter(tag for post in posts for tag in _HASHTAG.findall(post))
    mixed = [tag for tag, _ in uses.most_common() if tag not in (tag.lower(), tag.upper())]
    readings = zip(mixed, split(mixed, None), strict=True)
    marked: dict[str, list[str]] = {}
    # Any #ClimateChange outranks #Climatechange, whose author may not have bothered.
    for tag, words in sorted(readings, key=lambda it: len(it[1]) == 1):
        if tag[0].isupper():
            marked.setdefault(tag.lower(), words)
    return marked


def count(sentences: Iterable[list[str]]) -> Counts:
    counts = Counts(Counter(), Counter())
    for words in sentences:
        counts.words.update(words)
        counts.pairs.update(itertools.pairwise(words))
    return counts


def without_apostrophes(text: str) -> str:
    return text.replace("'", "").replace("\u2019", "")


def word_shares(sources: dict[str, Counts], slogans: set[str]) -> dict[str, float]:
    """Commonest first. Word lists hold popular hashtags too, which must not count as words."""
    shares: dict[str, float] = {}
    for name, (words, _) in sources.items():
        scale, least = SHARES[name] / words.total(), LEAST_USES * (name != "wordfreq")
        for word, uses in words.items():
            if (uses >= least or word in shares) and _PLAIN.fullmatch(word):
                shares[word] = shares.get(word, 0) + uses * scale
    total = sum(SHARES[name] for name in sources)
    words = (word for word in shares if shares[word] > RARE * total or word not in slogans)
    ranked = sorted(words, key=lambda word: (-shares[word], word))
    return {word: shares[word] / total for word in ranked[:MOST_WORDS]}


def pair_shares(sources: dict[str, Counts], shares: dict[str, float]) -> dict[tuple, float]:
    """The chance of a word after another, where that is well above its usual, most useful first."""
    words, pairs = Counter[str](), Counter[tuple[str, str]]()
    for name in sources.keys() - {"wordfreq"}:
        for _ in range(HASHTAG_WEIGHT if name == "hashtags" else 1):
            words.update(sources[name].words)
            pairs.update(sources[name].pairs)
    found = {}
    for (first, second), uses in pairs.items():
        if uses > 1 and first in shares and second in shares:
            seen = PAIR_SHARE * (uses - DISCOUNT) / (words[first] + PRIOR_USES)
            if seen > 2 * shares[second]:
                found[first, second] = seen + (1 - PAIR_SHARE) * shares[second]
    # A pair is worth its uses, times what it saves on each.
    worth = {pair: pairs[pair] * math.log(found[pair] / shares[pair[1]]) for pair in found}
    ranked = sorted(found, key=lambda pair: (-worth[pair], pair))
    return {pair: found[pair] for pair in ranked[:MOST_PAIRS]}


def to_costs(sources: dict[str, Counts], slogans: set[str], penalties: np.ndarray) -> Costs:
    def hashes(words: Iterable[str]) -> np.ndarray:
        return hash_strings(strings.from_list(list(words)))

    def slots(keys: np.ndarray, chances: Iterable[float]) -> np.ndarray:
        costs = (-PER_NAT * np.log(list(chances))).round().clip(1, ABSENT - 1)
        return table.to_slots(keys, costs.astype(np.uint8))

    words = word_shares(sources, slogans)
    pairs = pair_shares(sources, words)
    print(f"{len(words):,} words, {len(pairs):,} pairs")
    both = table.pair_hashes(*(hashes(pair[side] for pair in pairs) for side in (0, 1)))
    return Costs(slots(hashes(words), words.values()), slots(both, pairs.values()), penalties)


def accuracies(costs: Costs, marked: dict[str, list[str]]) -> tuple[float, float]:
    """The shares of tags read exactly, among those of one word and those of several."""
    found = split(list(marked), costs)
    right = np.array([words == gold for words, gold in zip(found, marked.values(), strict=True)])
    single = np.array([len(gold) == 1 for gold in marked.values()])
    return right[single].mean(), right[~single].mean()


def tune(costs: Costs, marked: dict[str, list[str]]) -> None:
    """Move one penalty at a time, for as long as that reads more tags exactly."""

    def merit() -> float:
        single, several = accuracies(costs, marked)
        return ONE_WORD_WEIGHT * single + several

    best = merit()
    for stride, penalty, sign in itertools.product(
        (8, 4, 2, 1), range(len(table.PENALTIES)), (1, -1)
    ):
        while costs.penalties[penalty] + sign * stride >= 0:
            costs.penalties[penalty] += sign * stride
            score = merit()
            if score <= best:
                costs.penalties[penalty] -= sign * stride
                break
            best = score


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--without", action="append", default=[], choices=SHARES)
    arguments = parser.parse_args()
    if set(arguments.without) == set(SHARES):
        parser.error("leave at least one source in")
    posts = usable_posts(arguments.data)
    marked = marked_tags(posts)
    # Capitals do not mark where a number begins, so tags with one are no guide.
    held = {
        tag: marked[tag] for tag in marked if tag.isalpha() and zlib.crc32(tag.encode()) % 5 == 0
    }
    general = Counts(Counter(), Counter())
    for word, share in wordfreq.get_frequency_dict("en").items():
        general.words[without_apostrophes(word)] += round(share * 1e10)
    prose = count(_WORD_OR_BREAK.findall(without_apostrophes(post.lower())) for post in posts)

    def build(tags: list[str], penalties: np.ndarray) -> Costs:
        tags = [] if "hashtags" in arguments.without else tags
        known = count(marked[tag] for tag in tags if len(marked[tag]) > 1)
        every = {"wordfreq": general, "posts": prose, "hashtags": known}
        used = {name: counts for name, counts in every.items() if name not in arguments.without}
        return to_costs(used, {tag for tag in tags if len(marked[tag]) > 2}, penalties)

    trial = build(
        [tag for tag in marked if tag not in held], np.array(list(table.PENALTIES.values()))
    )
    tune(trial, held)
    single, several = accuracies(trial, held)
    print(f"{len(posts):,} posts, {len(marked):,} marked tags, {len(held):,} of them held out")
    print(f"exact on those: {single:.1%} of one word, {several:.1%} of several")
    print(dict(zip(table.PENALTIES, trial.penalties.tolist(), strict=True)))
    costs = build(list(marked), trial.penalties)
    save_file(costs._asdict(), table.COSTS_FILE, {"version": str(table.COSTS_VERSION)})


if __name__ == "__main__":
    main()
