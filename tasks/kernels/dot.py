"""Integer dot products of four bytes a lane, by the best instruction that the CPU has.

One operand lies within 0–127 and the other is signed. Nothing can then saturate, so every
instruction gives the same sums.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target

from framesift.tasks.kernels.simd import address, instruction
from framesift.tasks.kernels.vector import VectorType, broadcast, call_llvm, shuffle


def _integers(bits: int, lanes: int) -> Any:
    return ir.VectorType(ir.IntType(bits), lanes)


def _vnni(builder: Any, sums: Any, small: Any, signed: Any) -> Any:
    return call_llvm(
        builder, f"llvm.x86.avx512.vpdpbusd.{32 * sums.type.count}", sums.type, sums, small, signed
    )


def _avx2(builder: Any, sums: Any, small: Any, signed: Any) -> Any:
    operands = (builder.bitcast(operand, _integers(8, 32)) for operand in (small, signed))
    pairs = call_llvm(builder, "llvm.x86.avx2.pmadd.ub.sw", _integers(16, 16), *operands)
    return builder.add(
        sums, call_llvm(builder, "llvm.x86.avx2.pmadd.wd", sums.type, pairs, pairs.type([1] * 16))
    )


def _arm(builder: Any, sums: Any, small: Any, signed: Any) -> Any:
    operands = (builder.bitcast(operand, _integers(8, 16)) for operand in (small, signed))
    return call_llvm(builder, "llvm.aarch64.neon.sdot.v4i32.v16i8", sums.type, sums, *operands)


def _portable(builder: Any, sums: Any, small: Any, signed: Any) -> Any:
    """Shifts and 16-bit products, which every vector unit has."""

    def halves(value: Any, bits: int) -> tuple[Any, Any]:
        value = builder.bitcast(value, _integers(2 * bits, 16 * sums.type.count // bits))
        shift = value.type([bits] * value.type.count)
        return builder.ashr(builder.shl(value, shift), shift), builder.ashr(value, shift)

    pairs = builder.add(*map(builder.mul, halves(small, 8), halves(signed, 8)))
    return builder.add(sums, builder.add(*halves(pairs, 16)))


def _best_instruction() -> tuple[Any, int, int]:
    """Its emitter, its lanes, and how many registers of sums each of four rows can be given."""
    name, features = cpu_target.target_context.codegen().magic_tuple()[1:]
    present = features.split(",")
    if name.startswith(("neoverse", "ampere", "apple-m")):  # LLVM leaves this one out of their features
        present.append("+dotprod")
    choices = {
        "+avx512vnni": (_vnni, 16, 4),
        "+avxvnni": (_vnni, 8, 2),
        "+avx2": (_avx2, 8, 2),
        "+dotprod": (_arm, 4, 4),
    }
    return next((choice for feature, choice in choices.items() if feature in present), (_portable, 4, 2))


_emit, _REGISTER_LANES, _REGISTERS = _best_instruction()
LANES = _REGISTER_LANES * _REGISTERS


@instruction
def add_dots(typing: Any, sums: Any, array: Any, offset: Any, signed: Any) -> Any:
    """`sums` plus the four bytes at `offset` of `array` times each lane's four bytes of `signed`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        four = builder.load(address(context, builder, array, values[1], values[2], cgutils.int32_t), align=1)
        small = broadcast(context, builder, four, types.int32, VectorType(types.int32, _REGISTER_LANES))
        parts = []
        for start in range(0, LANES, _REGISTER_LANES):
            lanes = [*range(start, start + _REGISTER_LANES)]
            before, other = (shuffle(builder, value, value, lanes) for value in (values[0], values[3]))
            parts.append(_emit(builder, before, small, other))
        while len(parts) > 1:
            joined = [*range(2 * parts[0].type.count)]
            parts = [shuffle(builder, *pair, joined) for pair in zip(parts[::2], parts[1::2], strict=True)]
        return parts[0]

    return sums(sums, array, types.intp, signed), emit
