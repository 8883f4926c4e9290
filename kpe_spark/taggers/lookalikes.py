"""The reading time of a word that has no pretrained vector, from words that are spelt like it."""

from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import torch

from kpe_spark.columnar import strings
from kpe_spark.errors import KpeError
from kpe_spark.model import WEIGHTS_FILE, Model
from kpe_spark.models import BUNDLED
from kpe_spark.reading_time.neighbours import Anchors, unit
from kpe_spark.taggers.encoder import Sizes, Speller, restored
from kpe_spark.training.corpus import Arrays, stored

CHARACTERS = BUNDLED / "characters"
SPELLER_WEIGHTS = ("encoder.characters.", "encoder.spelling.")

_PREFIX = "lookalikes."
_SIZES, _VECTORS, _TIMES = (_PREFIX + name for name in ("sizes", "vectors", "times"))
_GROUP_WORDS = 2000


class Lookalikes:
    """A trained character BiLSTM, and the measured words' embeddings and times: all in `arrays`."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        size, longest = stored(arrays, _SIZES, np.int64, 2).tolist()
        sizes = Sizes.parse({"character_size": size, "longest_word": longest})
        # In doubles, so that no rounding that depends on the batch can change a neighbour.
        self._speller = restored(lambda: Speller(sizes), arrays, _PREFIX).double()
        vectors = stored(arrays, _VECTORS, np.float32, None, 2 * size)
        self._anchors = Anchors(vectors, stored(arrays, _TIMES, np.float64, len(vectors)))

    @classmethod
    def among(cls, measured: pa.Table, folder: str | None) -> Self:
        """`folder` is any BiLSTM tagger's, or None for the bundled one."""
        path = Path(folder).expanduser() if folder else CHARACTERS
        info, weights = Model.read(path)
        arrays = {
            name.replace("encoder.", _PREFIX): array
            for name, array in weights.items()
            if name.startswith(SPELLER_WEIGHTS)
        }
        if not arrays:
            raise KpeError(
                f"{path / WEIGHTS_FILE} has no character embeddings: it is a {info.method} model. "
                "Give one that kpe train made with --method bilstm."
            )
        try:
            given = {it: info.settings.get(it) for it in ("character_size", "longest_word")}
            sizes = Sizes.parse(given)
            arrays[_SIZES] = np.array([sizes.character_size, sizes.longest_word], np.int64)
            arrays[_VECTORS] = np.empty((0, 2 * sizes.character_size), np.float32)
            embed = cls(arrays | {_TIMES: np.empty(0)}).embed
        except KpeError as error:
            raise KpeError(f"in {path}, {error}") from None
        vectors = unit(embed(measured["word"].combine_chunks()))
        return cls(arrays | {_VECTORS: vectors, _TIMES: measured["reading_time"].to_numpy()})

    @torch.inference_mode()
    def embed(self, words: pa.Array) -> np.ndarray:
        groups = (words.slice(first, _GROUP_WORDS) for first in range(0, len(words), _GROUP_WORDS))
        return torch.cat([self._speller.spell(strings.from_arrow(it)) for it in groups]).numpy()

    def estimate(self, words: pa.Array) -> np.ndarray:
        return self._anchors.estimate(self.embed(words)) if len(words) else np.empty(0)
