"""A word table for each language met, within one bound for them all."""

from functools import partial

from kpe_spark.languages.codes import ENGLISH
from kpe_spark.text.analysis import Analyser, Analysis
from kpe_spark.text.passages import Passages
from kpe_spark.text.words import MOST_WORDS


class Analysers:
    """English has a table of `MOST_WORDS`. The other languages share as many again."""

    def __init__(self) -> None:
        self._english = Analyser()
        self._others: dict[str, Analyser] = {}

    def analyse(self, passages: Passages, language: str) -> Analysis:
        if language == ENGLISH:
            return self._english.analyse(passages)
        while sum(map(len, self._others.values())) > MOST_WORDS:
            del self._others[max(self._others, key=lambda code: len(self._others[code]))]
        if language not in self._others:
            # Imported late, so that English waits for no stemmer or word list.
            from kpe_spark.languages.analysis import LanguageAnalysis, LanguageTable

            self._others[language] = Analyser(partial(LanguageTable, language), LanguageAnalysis)
        return self._others[language].analyse(passages)
