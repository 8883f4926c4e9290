"""Vectors that stay in the processor's registers, for the inner loops of small networks.

numba unrolls a short loop of fixed length and then fails to vectorise it, at several times the
cost. Arrays here are contiguous and indexed flat, and nothing checks their bounds. Each lane adds
in the order of the calls, so floats come out the same in any batch and on any processor.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model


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


@intrinsic(prefer_literal=True)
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
        first_lane = builder.insert_element(sums.type(None), factor, ir.IntType(32)(0))
        every_lane = ir.VectorType(ir.IntType(32), lanes.width)(None)
        factors = builder.shuffle_vector(first_lane, first_lane, every_lane)
        add, multiply = (builder.fadd, builder.fmul) if floats else (builder.add, builder.mul)
        return add(sums, multiply(factors, terms))

    return lanes(lanes, source, at, scale), generate


@intrinsic
def positive_part(_: Any, lanes: Any) -> Any:
    """`max(lanes, 0)`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        floats, zeros = isinstance(lanes.dtype, types.Float), values[0].type(None)
        compare = builder.fcmp_ordered if floats else builder.icmp_signed
        return builder.select(compare(">", values[0], zeros), values[0], zeros)

    return lanes(lanes), generate
