"""JSON in a platform's own format, decoded straight into the few members that are wanted."""

from collections.abc import Callable, Iterator
from itertools import repeat
from typing import Any, TypeVar

import msgspec

from kpe_spark.formats.batch import Batch, Place, Reason, SetAside
from kpe_spark.formats.converting import Outcomes, convert_entries
from kpe_spark.formats.json_values import layout, parse_one, read_values
from kpe_spark.formats.lines import Unreadable
from kpe_spark.formats.names import marks_of_our_own
from kpe_spark.formats.source import Source

Shape = TypeVar("Shape")


def holds(source: Source, fits: Callable[[dict[str, Any]], object]) -> bool:
    """Whether most of the first objects fit. Our own records never do, whatever else they hold."""
    sample = layout(source).sample
    if 2 * sum(bool(fits(it)) for it in sample) < max(len(sample), 1):
        return False
    named = marks_of_our_own(source.options)
    return all(it.get("kind") not in ("post", "paper") and named.isdisjoint(it) for it in sample)


def read_shapes(
    source: Source, shape: type[Shape], convert: Callable[[Shape], Outcomes]
) -> Iterator[Batch]:
    decode = msgspec.json.Decoder(shape).decode

    def decode_and_convert(value: bytes) -> Outcomes:
        try:
            decoded = decode(value)
        except (ValueError, msgspec.DecodeError, RecursionError):
            decoded = as_shape(parse_one(value), shape)
        return convert(decoded)

    return convert_entries(source, _entries(source), decode_and_convert)


def as_shape(members: object, shape: type[Shape]) -> Shape:
    try:
        return msgspec.convert(members, shape)
    except msgspec.ValidationError as error:
        raise Unreadable(Reason.WRONG_TYPE, str(error)) from None


def not_a(what: str) -> Unreadable:
    return Unreadable(Reason.NOT_A_RECORD, f"it is not {what}; --format jsonl takes any object")


def _entries(source: Source) -> Iterator[tuple[bytes, Place, bytes] | SetAside]:
    for block in read_values(source):
        if isinstance(block, SetAside):
            yield block
            continue
        places = map(Place, block.positions, block.numbers or repeat(None))
        for value, place in zip(block.lines, places, strict=True):
            if value and not value.isspace():
                yield value, place, value
