"""The texts of some documents, laid end to end."""

from typing import NamedTuple

import numpy as np

from kpe_spark.columnar.strings import Strings


class Passages(NamedTuple):
    """A passage is a field, or an item of one. Document `d` has `offsets[d]:offsets[d + 1]`.

    `fields` indexes `field_names`. `items` is -1 outside a list. A passage that was cut from a
    longer text begins `bases` code points into it.
    """

    texts: Strings
    offsets: np.ndarray
    fields: np.ndarray
    items: np.ndarray
    bases: np.ndarray
    field_names: tuple[str, ...]

    def within(self, names: tuple[str, ...]) -> np.ndarray:
        """Whether each passage is from one of the named fields."""
        return np.array([name in names for name in self.field_names])[self.fields]
