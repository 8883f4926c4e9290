"""A batch in one language other than English."""

from functools import cached_property

import numpy as np

from kpe_spark.languages.phrases import Clues, Reading, find_phrases, read
from kpe_spark.languages.words import LanguageTable
from kpe_spark.text.analysis import Analysis
from kpe_spark.text.passages import Passages
from kpe_spark.text.spans import Spans
from kpe_spark.text.tokens import Tokens


class LanguageAnalysis(Analysis):
    """It has roles and candidates, but no parts of speech."""

    table: LanguageTable

    def __init__(self, passages: Passages, table: LanguageTable) -> None:
        super().__init__(passages, table, english_hashtags=False)
        self.language = table.morphology.code

    def _tokenise(self) -> Tokens:
        tokens, self._segmented = self.table.split(self.text)
        return tokens

    @cached_property
    def _clues(self) -> Clues:
        marks = self.table.derive(self.table.columns.marks).take(self.ids)
        grammar = self.table.morphology.grammar
        return Clues(
            self.tokens, marks, self._segmented, grammar.capitalises_nouns, grammar.longest_run
        )

    @cached_property
    def reading(self) -> Reading:
        return read(self.text, self._clues)

    @cached_property
    def roles(self) -> np.ndarray:
        return self.reading.roles

    def own_candidates(self) -> Spans:
        return find_phrases(self._clues, self.reading, self.documents)
