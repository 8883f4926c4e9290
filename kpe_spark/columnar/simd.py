"""Vectors that stay in the processor's registers, for the inner loops of small networks.

numba unrolls a short loop of fixed length and then fails to vectorise it, at several times the
cost. Arrays here are contiguous and indexed flat, and nothing checks their bounds. Each lane adds
in the order of the calls, so floats come out the same in any batch and on any processor.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from kpe_spark.columnar.jit import intrinsic

_CACHE_LINE = 64
AHEAD = 24  # How many look-ups early a prefetch must come, for memory to answer in time.


class Lanes(types.Type):
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Lanes({dtype}, {width})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.width))


def _pointer(context: Any, builder: Any, kinds: Any, values: Any, width: int) -> Any:
    """The address of `width` elements, given an array and an index."""
    data = context.make_array(kinds[0])(context, builder, values[0]).data
    index = context.cast(builder, values[1], kinds[1], types.intp)
    vector = ir.VectorType(context.get_data_type(kinds[0].dtype), width)
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


def _call(builder: Any, name: str, result: Any, arguments: list[Any]) -> Any:
    kind = ir.FunctionType(result, [it.type for it in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _in_every_lane(builder: Any, value: Any, width: int) -> Any:
    first_lane = builder.insert_element(
        ir.VectorType(value.type, width)(None), value, ir.IntType(32)(0)
    )
    return builder.shuffle_vector(
        first_lane, first_lane, ir.VectorType(ir.IntType(32), width)(None)
    )


def empty_aligned(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """An array that begins on a cache line. A load that straddles two takes twice as long."""
    room = np.empty(math.prod(shape) * dtype.itemsize + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, room, -room.ctypes.data % _CACHE_LINE)


def aligned(array: np.ndarray) -> np.ndarray:
    copy = empty_aligned(array.shape, array.dtype)
    copy[...] = array
    return copy


@intrinsic
def prefetch(_: Any, source: Any, at: Any) -> Any:
    """Start to bring `source[at]` into the cache, without waiting for it."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _pointer(context, builder, signature.args, values, 1)
        for_reading, to_keep, as_data = map(ir.IntType(32), (0, 3, 1))
        arguments = [builder.bitcast(address, cgutils.voidptr_t), for_reading, to_keep, as_data]
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), arguments)

    return types.none(source, at), generate


@intrinsic
def load(_: Any, source: Any, at: Any, width: Any) -> Any:
    """`source[at:at + width]`, where `width` is a constant."""
    if not isinstance(width, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _pointer(context, builder, signature.args, values, width.literal_value)
        return builder.load(address, align=1)

    return Lanes(source.dtype, width.literal_value)(source, at, width), generate


@intrinsic
def store(_: Any, target: Any, at: Any, lanes: Any) -> Any:
    """`target[at:at + len(lanes)] = lanes`."""
    if target.dtype != lanes.dtype:
        return None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _pointer(context, builder, signature.args, values, lanes.width)
        builder.store(values[2], address, align=1)

    return types.none(target, at, lanes), generate


@intrinsic
def add_scaled(_: Any, lanes: Any, source: Any, at: Any, scale: Any) -> Any:
    """`lanes + scale * source[at:at + len(lanes)]`, in the type of `lanes`."""
    floats = isinstance(lanes.dtype, types.Float)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums = values[0]
        address = _pointer(context, builder, (source, at), values[1:], lanes.width)
        terms = builder.load(address, align=1)
        if source.dtype != lanes.dtype:
            terms = (builder.sitofp if floats else builder.sext)(terms, sums.type)
        factor = context.cast(builder, values[3], scale, lanes.dtype)
        factors = _in_every_lane(builder, factor, lanes.width)
        add, multiply = (builder.fadd, builder.fmul) if floats else (builder.add, builder.mul)
        return add(sums, multiply(factors, terms))

    return lanes(lanes, source, at, scale), generate


def paired_rows(matrix: np.ndarray) -> np.ndarray:
    """A matrix as `add_two_rows` reads it: int16, with rows 2i and 2i + 1 interleaved."""
    rows, width = matrix.shape
    return aligned(matrix.reshape(rows // 2, 2, width).transpose(0, 2, 1).astype(np.int16))


@intrinsic
def add_two_rows(_: Any, lanes: Any, paired: Any, at: Any, scales: Any, first: Any) -> Any:
    """Add two rows, scaled by the int16 `scales[first]` and `scales[first + 1]`, to int32 lanes.

    Processors do this in one instruction, where one row's `add_scaled` takes three.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def pick(vector: Any, indexes: list[int]) -> Any:
            mask = ir.VectorType(ir.IntType(32), len(indexes))(indexes)
            return builder.shuffle_vector(vector, vector, mask)

        size = 2 * lanes.width
        rows = builder.load(_pointer(context, builder, (paired, at), values[1:], size), align=1)
        pair = builder.load(_pointer(context, builder, (scales, first), values[3:], 2), align=1)
        wide = ir.VectorType(ir.IntType(32), size)
        as_one = builder.bitcast(pair, ir.VectorType(ir.IntType(32), 1))
        factors = builder.bitcast(pick(as_one, [0] * lanes.width), rows.type)
        products = builder.mul(builder.sext(rows, wide), builder.sext(factors, wide))
        even, odd = (pick(products, list(range(start, size, 2))) for start in (0, 1))
        return builder.add(values[0], builder.add(even, odd))

    return lanes(lanes, paired, at, scales, first), generate


@intrinsic
def positive_part(_: Any, lanes: Any) -> Any:
    """`max(lanes, 0)`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        floats, zeros = isinstance(lanes.dtype, types.Float), values[0].type(None)
        compare = builder.fcmp_ordered if floats else builder.icmp_signed
        return builder.select(compare(">", values[0], zeros), values[0], zeros)

    return lanes(lanes), generate


@intrinsic
def dot(_: Any, lanes: Any, source: Any) -> Any:
    """`lanes @ source[:len(lanes)]`, of int16 and as an int32."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = context.get_constant(types.intp, 0)
        address = _pointer(context, builder, (source, types.intp), (values[1], start), lanes.width)
        wide = ir.VectorType(ir.IntType(32), lanes.width)
        factors = (builder.sext(it, wide) for it in (values[0], builder.load(address, align=1)))
        add_up = f"llvm.vector.reduce.add.v{lanes.width}i32"
        return _call(builder, add_up, wide.element, [builder.mul(*factors)])

    return types.int32(lanes, source), generate


@intrinsic
def first_between(_: Any, lanes: Any, least: Any, most: Any) -> Any:
    """The first of some unsigned lanes with `least <= lane <= most`, or `len(lanes)`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        low, high = (
            _in_every_lane(builder, context.cast(builder, value, kind, lanes.dtype), lanes.width)
            for value, kind in zip(values[1:], (least, most), strict=True)
        )
        inside = builder.icmp_unsigned("<=", builder.sub(values[0], low), builder.sub(high, low))
        first = builder.cttz(builder.bitcast(inside, ir.IntType(lanes.width)), cgutils.false_bit)
        return builder.zext(first, cgutils.intp_t)

    return types.intp(lanes, least, most), generate


@intrinsic
def eight_bytes(_: Any, data: Any, at: Any) -> Any:
    """`data[at:at + 8]` as one number, of which the first byte is the lowest."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = builder.load(_pointer(context, builder, signature.args, values, 8), align=1)
        return builder.bitcast(lanes, ir.IntType(64))

    return types.uint64(data, at), generate
