"""Functions on vectors, for use in kernels. Offsets count elements of the flat array, and are not checked.

Each is written as Numba wants: it takes the types of its arguments, and returns its signature and
a function that emits its code.
"""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from framesift.tasks.kernels.vector import VectorType, broadcast, call_llvm, number_kind, shuffle, suffix


def instruction(definition: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], intrinsic(prefer_literal=True)(definition))


def address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any, pointee: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), pointee.as_pointer())


@instruction
def load(typing: Any, array: Any, offset: Any, lanes: Any) -> Any:
    vector = VectorType(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointee = context.get_value_type(vector)
        return builder.load(address(context, builder, array, values[0], values[1], pointee), align=1)

    return vector(array, types.intp, lanes), emit


@instruction
def store(typing: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Write a vector, converted to the array's type."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        value = _convert(context, builder, values[2], vector, VectorType(array.dtype, vector.lanes))
        builder.store(value, address(context, builder, array, values[0], values[1], value.type), align=1)

    return types.none(array, types.intp, vector), emit


@instruction
def gather_pairs(typing: Any, array: Any, offsets: Any, start: Any, lanes: Any) -> Any:
    """For each of offsets[start:][:lanes], two neighbouring 16-bit elements as the halves of a lane."""
    vector = VectorType(types.int32, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # Single loads: the gather instruction is slower on AMD, and on Intel with recent microcode.
        first = address(context, builder, offsets, values[1], values[2], cgutils.int32_t)
        result = context.get_value_type(vector)(ir.Undefined)
        for lane in map(cgutils.int32_t, range(vector.lanes)):
            offset = builder.zext(builder.load(builder.gep(first, [lane])), cgutils.intp_t)
            pair = builder.load(address(context, builder, array, values[0], offset, cgutils.int32_t), align=2)
            result = builder.insert_element(result, pair, lane)
        return result

    return vector(array, offsets, types.intp, lanes), emit


@instruction
def prefetch(typing: Any, array: Any, offset: Any) -> Any:
    """Start to fetch an element into the cache. Any offset is safe."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer = address(context, builder, array, values[0], values[1], cgutils.int8_t)
        call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, *map(cgutils.int32_t, (0, 3, 1)))

    return types.none(array, types.intp), emit


@instruction
def splat(typing: Any, value: Any, lanes: Any) -> Any:
    vector = VectorType(types.unliteral(value), lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return broadcast(context, builder, values[0], value, vector)

    return vector(value, lanes), emit


@instruction
def convert(typing: Any, vector: Any, dtype: Any) -> Any:
    """Each lane as another type; floats are cut towards zero."""
    target = VectorType(dtype.instance_type, vector.lanes)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _convert(context, builder, values[0], vector, target)

    return target(vector, dtype), emit


def _convert(context: Any, builder: Any, value: Any, source: VectorType, target: VectorType) -> Any:
    kinds = number_kind(source) + number_kind(target)
    if "f" in kinds:
        name = {"ff": "bitcast", "fs": "fptosi", "fu": "fptoui", "sf": "sitofp", "uf": "uitofp"}[kinds]
    elif target.element.bitwidth > source.element.bitwidth:
        name = "sext" if kinds[0] == "s" else "zext"
    else:
        name = "trunc"
    return getattr(builder, name)(value, context.get_value_type(target))


@instruction
def where(typing: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(values[0], values[1], broadcast(context, builder, values[2], otherwise, chosen))

    return chosen(condition, chosen, otherwise), emit


@instruction
def bitmask(typing: Any, condition: Any) -> Any:
    """Bit i is set where lane i is true."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(condition.lanes)), ir.IntType(64))

    return types.int64(condition), emit


def _lanewise(name: str) -> Callable[..., Any]:
    def definition(typing: Any, vector: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return call_llvm(builder, f"llvm.{name}.{suffix(values[0].type)}", values[0].type, values[0])

        return vector(vector), emit

    return instruction(definition)


sqrt = _lanewise("sqrt")
absolute = _lanewise("fabs")


@instruction
def total(typing: Any, vector: Any) -> Any:
    """The sum of the lanes, of which there are a power of two."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        add = builder.fadd if number_kind(vector) == "f" else builder.add
        value, lanes = values[0], vector.lanes
        while lanes := lanes // 2:
            halves = (shuffle(builder, value, value, [*range(at, at + lanes)]) for at in (0, lanes))
            value = add(*halves)
        return builder.extract_element(value, cgutils.int32_t(0))

    return vector.element(vector), emit


@instruction
def least(typing: Any, vector: Any) -> Any:
    """The smallest of the integer lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name = f"llvm.vector.reduce.{number_kind(vector)}min.{suffix(values[0].type)}"
        return call_llvm(builder, name, values[0].type.element, values[0])

    return vector.element(vector), emit


@instruction
def count_bits(typing: Any, number: Any) -> Any:
    """How many bits of a 64-bit scalar are set."""
    return types.int64(number), lambda context, builder, signature, values: builder.ctpop(values[0])


@instruction
def lowest_bit(typing: Any, number: Any) -> Any:
    """The position of the lowest set bit of a 64-bit scalar."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.true_bit)

    return types.int64(number), emit


@instruction
def scratch(typing: Any, length: Any, dtype: Any) -> Any:
    """An uninitialised array of constant length on the stack. It lasts until the function returns."""
    array_type = types.Array(dtype.instance_type, 1, "C")

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        element = context.get_data_type(array_type.dtype)
        with builder.goto_entry_block():
            data = builder.alloca(element, length.literal_value)
        data.align = 64
        array = context.make_array(array_type)(context, builder)
        shape, size = cgutils.intp_t(length.literal_value), cgutils.intp_t(context.get_abi_sizeof(element))
        context.populate_array(array, data=data, shape=[shape], strides=[size], itemsize=size, meminfo=None)
        return array._getvalue()

    return array_type(length, dtype), emit
