"""Vector operations that numba's optimiser does not find by itself.

They are LLVM's portable vector types, so they compile for any processor. None checks bounds:
the caller leaves ``WORD + 1`` spare elements after the end of the array.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types

intrinsic: Any = extending.intrinsic  # Its stubs count an argument that callers do not pass.

WORD = 64
LANES = 8


def _vector_at(context: Any, builder: Any, kind: Any, array: Any, index: Any, width: int) -> Any:
    """Return a pointer to ``array[index : index + width]`` as one vector."""
    data = context.make_array(kind)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(kind.dtype), width)
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


def _spread(builder: Any, scalar: Any, width: int) -> Any:
    """Return a vector with ``scalar`` in every lane."""
    lane = builder.insert_element(
        ir.VectorType(scalar.type, width)(None), scalar, ir.IntType(32)(0)
    )
    return builder.shuffle_vector(lane, lane, ir.VectorType(ir.IntType(32), width)(None))


@intrinsic
def greater_bits(typing_context: Any, x: Any, left: Any, right: Any) -> Any:
    """Return a word whose bit ``k`` is ``x[left + k] > x[right + k]``."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array, *starts = args
        pair = [
            builder.load(_vector_at(context, builder, x, array, i, WORD), align=1) for i in starts
        ]
        return builder.bitcast(builder.fcmp_ordered(">", *pair), ir.IntType(WORD))

    return types.uint64(x, types.intp, types.intp), generate


@intrinsic
def below_bits(typing_context: Any, x: Any, start: Any, limit: Any) -> Any:
    """Return a word whose bit ``k`` is ``x[start + k] < limit``, for integers."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = builder.load(_vector_at(context, builder, x, args[0], args[1], WORD), align=1)
        bits = builder.icmp_signed("<", values, _spread(builder, args[2], WORD))
        return builder.bitcast(bits, ir.IntType(WORD))

    return types.uint64(x, types.intp, x.dtype), generate


@intrinsic
def lowest_bit(typing_context: Any, word: Any) -> Any:
    """Return the position of the lowest bit that is set. One must be."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(1))

    return word(word), generate


def _chooser(comparison: str) -> Any:
    """Build a ``min`` or ``max`` for finite floats. numba's own stop a loop from vectorising."""

    @intrinsic
    def choose(typing_context: Any, a: Any, b: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            flags = ["nnan", "nsz"]
            first = builder.fcmp_ordered(comparison, *args, flags=flags)
            return builder.select(first, *args, flags=flags)

        return a(a, a), generate

    return choose


lesser, greater = _chooser("<"), _chooser(">")


@intrinsic
def store_cubic(typing_context: Any, out: Any, index: Any, t: Any, cubic: Any) -> Any:
    """Set ``out[index + k]`` to the cubic (constant term first) at ``t + k``, for ``k < LANES``."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        array, start, first, terms = args
        pointer = _vector_at(context, builder, out, array, start, LANES)
        steps = ir.VectorType(first.type, LANES)([float(k) for k in range(LANES)])
        times = builder.fadd(_spread(builder, first, LANES), steps, flags=["nsz"])
        value = _spread(builder, builder.extract_value(terms, 3), LANES)
        for power in (2, 1, 0):
            term = _spread(builder, builder.extract_value(terms, power), LANES)
            product = builder.fmul(value, times, flags=["contract"])
            value = builder.fadd(product, term, flags=["contract"])
        builder.store(value, pointer, align=1)

    return types.void(out, types.intp, out.dtype, types.UniTuple(out.dtype, 4)), generate
