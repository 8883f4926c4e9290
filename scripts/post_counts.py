"""How often each run of words is a hashtag, a name or just words, with any fold left out."""

from typing import NamedTuple

import numpy as np
from post_corpus import Posts
from tallies import Tally, paired

from kpe_spark.columnar.hashing import look_up
from kpe_spark.rankers.posts.counts import MOST_CODES, fill_slots
from kpe_spark.text.tokens import IN_HASHTAG, OPENS_SENTENCE

_LONGEST_COUNTED = 5
_LEAST_POSTS = 3


class Counts(NamedTuple):
    """In how many posts a run is each of these. The first two count labelled posts."""

    keyphrase: np.ndarray
    labelled: np.ndarray
    inner_hashtag: np.ndarray
    closing_hashtag: np.ndarray
    words: np.ndarray
    in_cased_sentence: np.ndarray
    capitalised: np.ndarray
    whole_name: np.ndarray


class RunCounts:
    """A post is never counted in its own features: those leave out its fold."""

    def __init__(
        self,
        labelled: Posts,
        chosen: list[np.ndarray],
        raw: Posts,
        folds: tuple[np.ndarray, np.ndarray],
    ) -> None:
        """`chosen` marks the runs of `labelled` for each of the first two counts."""
        events = [
            *(_once_a_post(labelled, it, folds[0]) for it in chosen),
            *(_once_a_post(raw, it, folds[1]) for it in _raw_events(raw)),
        ]
        hashes = Counts(*(it for it, _ in events))
        common = Tally(np.append(hashes.labelled, hashes.words))
        often = common.hashes[common[common.hashes] >= _LEAST_POSTS]
        marked = [hashes.keyphrase, hashes.inner_hashtag, hashes.closing_hashtag]
        self.hashes = np.unique(np.concatenate([often, *marked]))
        self._tallies = []
        for of_kind, in_fold in events:
            kept = look_up(self.hashes, of_kind) >= 0
            self._tallies.append((Tally(of_kind[kept]), Tally(in_fold[kept])))

    def of(self, hashes: np.ndarray, folds: np.ndarray | None = None) -> Counts:
        own = None if folds is None else paired(hashes, folds)
        counts = Counts(
            *(every[hashes] - (0 if own is None else fold[own]) for every, fold in self._tallies)
        )
        marked = counts.keyphrase + counts.inner_hashtag + counts.closing_hashtag
        kept = (marked > 0) | (counts.labelled + counts.words >= _LEAST_POSTS)
        return Counts(*(column * kept for column in counts))


def _once_a_post(posts: Posts, chosen: np.ndarray, folds: np.ndarray) -> tuple[np.ndarray, ...]:
    hashes, owners = posts.hashes[chosen], posts.owners[chosen]
    firsts = np.unique(paired(hashes, owners), return_index=True)[1]
    return hashes[firsts], paired(hashes[firsts], folds[owners[firsts]])


def _raw_events(posts: Posts) -> list[np.ndarray]:
    starts, lasts, owners = posts.starts, posts.ends - 1, posts.owners
    hashtag, running = posts.flags[starts] & IN_HASHTAG > 0, starts < posts.tails[owners]
    words = running & (hashtag | (lasts - starts < _LONGEST_COUNTED))
    capitals = np.diff(np.append(0, posts.capitals.cumsum())[posts.tokens])
    cased = (capitals > 0) & (2 * capitals < np.diff(posts.tokens))
    inside = posts.flags & (OPENS_SENTENCE | IN_HASHTAG) == 0
    telling = np.append(posts.capitals & inside, False)
    in_sentence = words & cased[owners] & inside[starts]
    capitalised = in_sentence & telling[starts] & telling[lasts]
    whole = capitalised & ~telling[starts - 1] & ~telling[lasts + 1]
    return [hashtag & running, hashtag & ~running, words, in_sentence, capitalised, whole]


def levels(counts: Counts) -> np.ndarray:
    """The counts made coarse, as one number a run. It is 0 for a run that was not counted."""

    def doublings(count: np.ndarray, most: int) -> np.ndarray:
        return np.frexp(count)[1].clip(0, most)

    def share(part: np.ndarray, whole: np.ndarray, steps: int) -> np.ndarray:
        return (whole > 0) * (1 + (steps * part / (whole + 0.5)).astype(np.int32))

    columns = [
        doublings(counts.keyphrase, 9),
        doublings(counts.labelled, 9),
        doublings(counts.inner_hashtag, 7),
        doublings(counts.closing_hashtag, 7),
        doublings(counts.words, 13),
        share(counts.capitalised, counts.in_cased_sentence, 4),
        share(counts.whole_name, counts.in_cased_sentence, 3),
        share(counts.keyphrase, counts.labelled, 8),
        share(counts.inner_hashtag, np.maximum(counts.words, counts.inner_hashtag), 5),
    ]
    return sum(column.astype(np.int64) << 4 * i for i, column in enumerate(columns))


def unpack(packed: np.ndarray) -> np.ndarray:
    return packed[:, None] >> 4 * np.arange(9) & 15


def features(packed: np.ndarray) -> np.ndarray:
    level = unpack(packed)
    keyphrase, labelled, inner, closing, words = level.T[:5]
    ratios = np.stack([keyphrase - labelled, inner - words, closing - words], axis=1)
    return np.hstack([level / 4, level > 0, ratios / 4]).astype(np.float32)


def stored_counts(counts: RunCounts) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Each code's levels, and the model's arrays that come from the counts alone."""
    every = counts.of(counts.hashes)
    packed, codes = np.unique(np.append(0, levels(every)), return_inverse=True)
    packed = np.pad(packed, (0, MOST_CODES - len(packed)))
    order = np.argsort(-(every.words + 9 * sum(every[:4])), kind="stable")
    keyphrase, _, inner, closing, _, capitalised, _, as_keyphrase, as_hashtag = unpack(packed).T
    # #Ebola mostly stands inside a sentence. #sarcasm and #tbt, which name no topic, close one.
    inside, after = (2.0**inner - 1) + (2.0**keyphrase - 1), 2.0**closing - 1
    topical = np.maximum((inside + 1) / (inside + after + 3), 0.5 * (capitalised > 3))
    return packed, {
        "slots": fill_slots(counts.hashes[order], codes[1:][order]),
        "topical": topical.astype(np.float32),
        "set_phrase": ((keyphrase > 1) & (as_keyphrase > 4)) | ((inner > 1) & (as_hashtag > 3)),
    }
