"""Two vector operations that numba's optimiser does not find by itself.

They are LLVM's portable vector types, so they compile for any processor. Neither checks bounds:
the caller leaves ``WORD + 1`` spare elements after the end of the array.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

WORD = 64
LANES = 8


def _vector_at(context: Any, builder: Any, kind: Any, array: Any, index: Any, width: int) -> Any:
    """Return a pointer to ``array[index : index + width]`` as one vector."""
    data = context.make_array(kind)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(kind.dtype), width)
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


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
def store_cubic(typing_context: Any, out: Any, index: Any, t: Any, cubic: Any) -> Any:
    """Set ``out[index + k]`` to the cubic (constant term first) at ``t + k``, for ``k < LANES``."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        array, start, first, terms = args
        pointer = _vector_at(context, builder, out, array, start, LANES)
        vector = ir.VectorType(first.type, LANES)

        def spread(scalar: Any) -> Any:
            lane = builder.insert_element(vector(None), scalar, ir.IntType(32)(0))
            return builder.shuffle_vector(lane, lane, ir.VectorType(ir.IntType(32), LANES)(None))

        times = builder.fadd(spread(first), vector([float(k) for k in range(LANES)]), flags=["nsz"])
        value = spread(builder.extract_value(terms, 3))
        for power in (2, 1, 0):
            term = spread(builder.extract_value(terms, power))
            product = builder.fmul(value, times, flags=["contract"])
            value = builder.fadd(product, term, flags=["contract"])
        builder.store(value, pointer, align=1)

    return types.void(out, types.intp, out.dtype, types.UniTuple(out.dtype, 4)), generate
