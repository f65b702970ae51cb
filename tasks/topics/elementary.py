"""Logarithms, exponentials and gamma functions of float32 vectors, each good to about a millionth."""

import math
from typing import Any

import numpy as np

from framesift.tasks.kernels.compiler import routine
from framesift.tasks.kernels.simd import convert, instruction
from framesift.tasks.kernels.vector import Vector, VectorType, call_llvm, suffix

_LOG_2, _LOG_ROOT_TAU = math.log(2), math.log(math.tau) / 2
_ROOT_HALF_BITS = 0x3F3504F3
_MANTISSA, _BIAS = 23, 127


@instruction
def _reinterpret(typing: Any, vector: Any, dtype: Any) -> Any:
    target = VectorType(dtype.instance_type, vector.lanes)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(target))

    return target(vector, dtype), emit


@instruction
def greatest(typing: Any, vector: Any) -> Any:
    """The largest of the float lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name = f"llvm.vector.reduce.fmax.{suffix(values[0].type)}"
        return call_llvm(builder, name, values[0].type.element, values[0])

    return vector.element(vector), emit


@routine
def log(x: Vector) -> Vector:
    """For x above zero."""
    bits = _reinterpret(x, np.int32)
    exponent = (bits - _ROOT_HALF_BITS) >> _MANTISSA
    mantissa = _reinterpret(bits - (exponent << _MANTISSA), np.float32)
    s = (mantissa - 1) / (mantissa + 1)
    z = s * s
    return convert(exponent, np.float32) * _LOG_2 + s * (2 + z * (2 / 3 + z * (2 / 5 + z * (2 / 7))))


@routine
def exp(x: Vector) -> Vector:
    """For x from -87 to a little above 0."""
    exponent = convert(x * (1 / _LOG_2) - 0.5, np.int32)
    r = x - convert(exponent, np.float32) * _LOG_2
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720))))))
    return series * _reinterpret((exponent + _BIAS) << _MANTISSA, np.float32)


@routine
def digamma(x: Vector) -> Vector:
    """By Stirling's series at x + 4, and the recurrence back to x."""
    outer, inverse = x * (x + 3), 1 / (x + 4)
    z = inverse * inverse
    series = log(x + 4) - inverse * 0.5 - z * (1 / 12 - z * (1 / 120 - z * (1 / 252)))
    return series - (2 * x + 3) * (1 / outer + 1 / (outer + 2))


@routine
def log_gamma(x: Vector) -> Vector:
    """In the same way. Two factors of x + 4 are moved between the logarithms, so that neither overflows."""
    outer, inverse = x * (x + 3), 1 / (x + 4)
    z = inverse * inverse
    series = (x + 1.5) * log(x + 4) - (x + 4) + inverse * (1 / 12 - z * (1 / 360 - z * (1 / 1260)))
    return series + _LOG_ROOT_TAU - log(outer * z * (outer + 2))
