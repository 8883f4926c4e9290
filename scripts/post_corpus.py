"""The posts that the posts model learns from, as flat arrays."""

import html
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from corpora import held_out_posts, read_records

from kpe_spark.columnar.hashing import NO_HASH
from kpe_spark.dataset.signatures import sign_posts
from kpe_spark.fields import to_passages
from kpe_spark.rankers.posts.network import uses
from kpe_spark.rankers.posts.runs import find_runs
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.characters import UPPER
from kpe_spark.text.tokens import IN_HASHTAG, LINK, NUMBER, WORD
from kpe_spark.text.words import WordTable

LABELLED = "general-twitter"
_NOT_WORDING = re.compile(r"https?:\S*|@\s?\w+|\burl\b|\brt\b|[^a-z]")
_OPENING_LETTERS = 50

TABLE = WordTable()


class Posts(NamedTuple):
    """Post `p` has tokens `tokens[p]:tokens[p + 1]` and runs `runs[p]:runs[p + 1]`."""

    tokens: np.ndarray
    runs: np.ndarray
    tails: np.ndarray
    # A row a token
    ids: np.ndarray
    uses: np.ndarray
    flags: np.ndarray
    capitals: np.ndarray
    # A row a run
    starts: np.ndarray
    ends: np.ndarray
    hashes: np.ndarray

    @property
    def owners(self) -> np.ndarray:
        """Each run's post."""
        return np.arange(len(self.tails), dtype=np.int32).repeat(np.diff(self.runs))


def raw_sources(data: Path) -> list[str]:
    return sorted(path.name.split(".")[0] for path in (data / "posts" / "raw").glob("*.jsonl.gz"))


def opening(text: str) -> str:
    """What a retweet, a cut-off copy and a tokenised copy all keep of a post."""
    return _NOT_WORDING.sub("", text.lower())[:_OPENING_LETTERS]


def read_raw(data: Path, sources: list[str]) -> tuple[list[str], np.ndarray]:
    """Distinct posts that are like none in a dev or test split, and the source of each."""
    held_out = held_out_posts(data)
    seen = set(map(opening, held_out))
    texts, origins = [], []
    for origin, source in enumerate(sources):
        for record in read_records(data / "posts" / "raw" / f"{source}.jsonl.gz"):
            # TweetEval's makers added this tag to its stance posts.
            text = html.unescape(record["text"] or "").replace("#SemST", "")
            if (letters := opening(text)) not in seen:
                seen.add(letters)
                texts.append(text)
                origins.append(origin)
    signatures, held = (sign_posts(pa.array(it))["signatures"] for it in (texts, held_out))
    near = pc.list_parent_indices(signatures).filter(pc.is_in(signatures.flatten(), held.flatten()))
    kept = np.setdiff1d(np.arange(len(texts)), near)
    return [texts[post] for post in kept], np.array(origins)[kept]


def _analyses(texts: list[str], english_hashtags: bool = True) -> list[Analysis]:
    records = pa.record_batch({"text": pa.array(texts, pa.string())})
    return [Analysis(it, TABLE, english_hashtags) for it in to_passages(records, ("text",))]


def analyse(texts: list[str]) -> Posts:
    parts, done = [], 0
    for batch in _analyses(texts):
        (starts, ends, offsets), hashes, tails = find_runs(batch)
        sizes = np.diff(batch.documents), np.diff(offsets), tails + done
        capitals = batch.text.classes[batch.tokens.starts] == UPPER
        tokens = batch.ids, uses(batch), batch.tokens.flags.copy(), capitals
        parts.append((*sizes, *tokens, starts + done, ends + done, hashes.copy()))
        done += len(batch.ids)
    tokens, runs, *others = map(np.concatenate, zip(*parts, strict=True))
    return Posts(np.append(0, tokens.cumsum()), np.append(0, runs.cumsum()), *others)


def letter_hashes(phrases: list[str]) -> np.ndarray:
    """The hash of each phrase's longest first run."""
    hashes = np.full(len(phrases), NO_HASH)
    if phrases:
        posts = analyse(phrases)
        opens = posts.starts == posts.tokens[posts.owners]
        hashes[posts.owners[opens]] = posts.hashes[opens]
    return hashes


def without_marks(texts: list[str], as_published: bool) -> list[str]:
    """The posts in lower case, with their hashtags as plain words, less those that close them.

    `as_published` follows the reading-time paper instead: every hashtag stays, and is split only
    at its capitals. Every token has spaces around it, a link is "url" and a number is 0.
    """
    plain = []
    for batch in _analyses(texts, english_hashtags=not as_published):
        data = batch.text.data.tobytes()
        starts, ends, kinds, flags = (column.tolist() for column in batch.tokens[:4])
        lasts = batch.documents[1:] if as_published else find_runs(batch).tails
        for first, last in zip(batch.documents, lasts, strict=False):
            pieces = []
            for at in range(first, last):
                piece, apart = data[starts[at] : ends[at]], starts[at] > ends[at - 1]
                if flags[at] & IN_HASHTAG:
                    apart = True
                elif as_published:
                    piece = {LINK: b"url", NUMBER: b"0"}.get(kinds[at], piece)
                    apart |= kinds[at] != WORD or kinds[at - 1] != WORD
                pieces += [b" ", piece] if apart else [piece]
            plain.append(b"".join(pieces).decode().lower())
    return plain
