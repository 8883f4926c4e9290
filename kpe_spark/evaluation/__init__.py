"""Scoring keyphrases against gold ones, with no Spark and no torch."""

from kpe_spark.evaluation.coverage import coverage, phrase_lengths
from kpe_spark.evaluation.matching import Gold, stems
from kpe_spark.evaluation.metrics import CUTS, Evaluation, Score, evaluate, f1_by_document
from kpe_spark.evaluation.significance import TTest, paired_t_test

__all__ = [
    "CUTS",
    "Evaluation",
    "Gold",
    "Score",
    "TTest",
    "coverage",
    "evaluate",
    "f1_by_document",
    "paired_t_test",
    "phrase_lengths",
    "stems",
]
