"""The model's candidates: runs of words that look like a term, or that have been a keyword."""

from typing import NamedTuple

import numpy as np

from kpe_spark.columnar.jit import kernel, step
from kpe_spark.rankers.papers.stems import describe_stems, extend
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.roles import NOUN, OTHER_WORD, OWNER_MARK, VERB
from kpe_spark.text.spans import Spans
from kpe_spark.text.tokens import IN_HASHTAG, NUMBER, OPENS_HASHTAG, OPENS_SENTENCE, WORD, Tokens
from kpe_spark.text.words import STAND_INS

LONGEST = 5
_FIRST_WORD = len(STAND_INS)


class Ngrams(NamedTuple):
    """Every run that neither begins nor ends with a stop word, ordered by start and then by end."""

    spans: Spans
    hashes: np.ndarray
    well_formed: np.ndarray

    def keep(self, wanted: np.ndarray) -> "Ngrams":
        kept = np.flatnonzero(wanted)
        offsets = np.searchsorted(kept, self.spans.offsets).astype(np.int32)
        spans = Spans(self.spans.starts.take(kept), self.spans.ends.take(kept), offsets)
        return Ngrams(spans, self.hashes.take(kept), self.well_formed.take(kept))


def token_stems(batch: Analysis) -> np.ndarray:
    return batch.table.derive_at(describe_stems, batch.ids)


def find_ngrams(batch: Analysis, stems: np.ndarray) -> Ngrams:
    return _find(batch.tokens, batch.ids, batch.roles, stems, batch.documents)


@step
def _can_join(tokens: Tokens, ids: np.ndarray, token: int) -> bool:
    flags, kind = tokens.flags[token], tokens.kinds[token]
    leaves_hashtag = (flags ^ tokens.flags[token - 1]) & IN_HASHTAG
    spelt = kind == WORD or (kind == NUMBER and ids[token] >= _FIRST_WORD)
    return spelt and not (flags & (OPENS_SENTENCE | OPENS_HASHTAG) or leaves_hashtag)


@kernel
def _find(
    tokens: Tokens, ids: np.ndarray, roles: np.ndarray, stems: np.ndarray, documents: np.ndarray
) -> Ngrams:
    most = LONGEST * len(ids)
    starts, ends = np.empty(most, np.int32), np.empty(most, np.int32)
    hashes, well_formed = np.empty(most, np.uint64), np.empty(most, np.bool_)
    offsets = np.zeros(len(documents), np.int32)
    count = 0
    for document in range(len(documents) - 1):
        for start in range(documents[document], documents[document + 1]):
            if roles[start] < OTHER_WORD:
                continue
            phrase_hash, nominal = np.uint64(0), True
            for last in range(start, min(start + LONGEST, documents[document + 1])):
                if last > start and not _can_join(tokens, ids, last):
                    break
                role, number = roles[last], tokens.kinds[last] == NUMBER
                phrase_hash = extend(phrase_hash, stems[last])
                verbal = role == VERB and (last == start or stems[last]["gerund"])
                nominal &= role > VERB or verbal or number or role == OWNER_MARK
                starts[count], ends[count], hashes[count] = start, last + 1, phrase_hash
                well_formed[count] = nominal and (role == NOUN or stems[last]["gerund"])
                count += role >= OTHER_WORD or number
        offsets[document + 1] = count
    spans = Spans(starts[:count], ends[:count], offsets)
    return Ngrams(spans, hashes[:count], well_formed[:count])
