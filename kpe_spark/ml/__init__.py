"""Keyphrases as stages of a Spark ML pipeline."""

from kpe_spark.ml.stages import KeyphraseExtractor, KeyphraseIDF, KeyphraseIDFModel

__all__ = ["KeyphraseExtractor", "KeyphraseIDF", "KeyphraseIDFModel"]
