"""What is known about a batch's tokens. Each stage runs once, and only if a method asks for it."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from kpe_spark.columnar.groups import Groups, group_by_document
from kpe_spark.text.characters import classify
from kpe_spark.text.hashtags import split_hashtags
from kpe_spark.text.parts_of_speech import english_tagger
from kpe_spark.text.passages import Passages
from kpe_spark.text.roles import OTHER_WORD, assign_roles, worth_tagging
from kpe_spark.text.tokens import Tokens
from kpe_spark.text.words import MOST_WORDS, WordTable

if TYPE_CHECKING:
    from kpe_spark.text.spans import Spans


class Analysis:
    """Arrays have a row a token. Document `d` has tokens `documents[d]:documents[d + 1]`.

    Without `english_hashtags`, a hashtag is split only at its capitals and underscores.
    """

    language = "en"

    def __init__(self, passages: Passages, table: WordTable, english_hashtags: bool = True) -> None:
        self.passages = passages
        self.table = table
        self.text = classify(passages.texts)
        self.tokens = self._tokenise()
        if english_hashtags:
            self.tokens = split_hashtags(self.text, self.tokens)
        self.documents = self.tokens.offsets.take(passages.offsets)
        self.ids = table.identify(self.text, self.tokens)
        self.words = table.words()

    def _tokenise(self) -> Tokens:
        return self.table.tokenise(self.text)

    def own_candidates(self) -> "Spans | None":
        """The candidate phrases of a language whose grammar is not that of English."""
        return None

    @cached_property
    def traits(self) -> np.ndarray:
        return self.words.traits.take(self.ids)

    @cached_property
    def key_hashes(self) -> np.ndarray:
        return self.words.key_hashes.take(self.ids)

    def tag(self, wanted: np.ndarray) -> np.ndarray:
        tagger = english_tagger()
        return tagger.tag(self.table.derive(tagger.describe), self.ids, self.tokens.flags, wanted)

    @cached_property
    def tags(self) -> np.ndarray:
        """Parts of speech of the words that are neither stop words nor in a hashtag."""
        return self.tag(worth_tagging(self.tokens, self.traits))

    @cached_property
    def roles(self) -> np.ndarray:
        return assign_roles(self.text, self.tokens, self.traits, self.tags)

    def terms(self, least_role: int = OTHER_WORD) -> Groups:
        """Each document's distinct words, by key."""
        return group_by_document(self.key_hashes * (self.roles >= least_role), self.documents)

    @cached_property
    def passage_of(self) -> np.ndarray:
        lengths = np.diff(self.tokens.offsets)
        return np.arange(len(lengths), dtype=np.int32).repeat(lengths)

    def within(self, fields: tuple[str, ...]) -> np.ndarray:
        """Whether each token is from one of the named fields."""
        return self.passages.within(fields).take(self.passage_of)


class Analyser:
    """Analyses batches with one word table, which it starts afresh whenever it grows too large."""

    def __init__(
        self,
        new_table: Callable[[], WordTable] = WordTable,
        analysis: Callable[[Passages, Any], Analysis] = Analysis,
    ) -> None:
        self._new_table, self._analysis = new_table, analysis
        self._table = new_table()

    def analyse(self, passages: Passages) -> Analysis:
        if len(self._table) > MOST_WORDS:
            self._table = self._new_table()
        try:
            return self._analysis(passages, self._table)
        except BaseException:
            # An interrupt, as in a notebook, may have left the table half updated.
            self._table = self._new_table()
            raise
