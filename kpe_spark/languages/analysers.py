"""A word table for each language met, within one bound for them all."""

from functools import partial
from typing import TYPE_CHECKING
from weakref import WeakSet

from kpe_spark.languages.codes import ENGLISH
from kpe_spark.text.analysis import Analyser, Analysis
from kpe_spark.text.passages import Passages
from kpe_spark.text.words import MOST_WORDS, WordTable

if TYPE_CHECKING:
    from kpe_spark.languages.words import LanguageTable


class Analysers:
    """English has a table of `MOST_WORDS`. The other languages share as many again.

    Their modules are imported late, so that English waits for no stemmer or word list.
    """

    def __init__(self) -> None:
        self._analysers = {ENGLISH: Analyser()}
        self._tables: WeakSet[LanguageTable] = WeakSet()

    def analyse(self, passages: Passages, language: str) -> Analysis:
        while language != ENGLISH and sum(map(len, self._tables)) > MOST_WORDS:
            max(self._tables, key=len).clear()
        if language not in self._analysers:
            from kpe_spark.languages.analysis import LanguageAnalysis

            new_table = partial(self.new_table, language)
            self._analysers[language] = Analyser(new_table, LanguageAnalysis)
        return self._analysers[language].analyse(passages)

    def new_table(self, language: str) -> WordTable:
        """Outside English, it may be emptied whenever the next batch is analysed."""
        if language == ENGLISH:
            return WordTable()
        from kpe_spark.languages.words import LanguageTable

        self._tables.add(table := LanguageTable(language))
        return table
