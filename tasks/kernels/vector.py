"""A short vector of numbers as a Numba value, with arithmetic on all its lanes at once.

LLVM maps a vector of any width onto the registers that the CPU has, so one kernel serves x86 and Arm.
A scalar operand takes the vector's type, and integers wrap.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

Vector = Any  # such values exist in compiled code only


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any, lanes: int) -> None:
        self.element, self.lanes = element, lanes
        super().__init__(f"{element}x{lanes}")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: VectorType) -> None:
        element = manager.lookup(vector.element).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    """Pick `lanes` from two LLVM vectors laid end to end."""
    mask = ir.Constant(ir.VectorType(cgutils.int32_t, len(lanes)), lanes)
    return builder.shuffle_vector(first, second, mask)


def broadcast(context: Any, builder: Any, value: Any, source: Any, vector: VectorType) -> Any:
    """`value` in every lane, unless it is a vector already."""
    if isinstance(source, VectorType):
        return value
    scalar = context.cast(builder, value, source, vector.element)
    single = builder.insert_element(ir.VectorType(scalar.type, 1)(ir.Undefined), scalar, cgutils.int32_t(0))
    return shuffle(builder, single, single, [0] * vector.lanes)


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def suffix(vector: Any) -> str:
    """How the names of LLVM's intrinsics spell an LLVM vector type."""
    return f"v{vector.count}{vector.element.intrinsic_name}"


def number_kind(vector: VectorType) -> str:
    """LLVM's letter for float, signed or unsigned."""
    if isinstance(vector.element, types.Float):
        return "f"
    return "s" if getattr(vector.element, "signed", False) else "u"


def _vector_among(operands: Any) -> VectorType | None:
    vectors = {operand for operand in operands if isinstance(operand, VectorType)}
    return vectors.pop() if len(vectors) == 1 else None


def _define(function: Any, emit: Callable[[Any, str, Any, Any], Any], compares: bool = False) -> None:
    """Make a binary operator or builtin work on vectors."""

    class Typing(AbstractTemplate):  # type: ignore[misc]
        def generic(self, operands: Any, keywords: Any) -> Any:
            vector = _vector_among(operands)
            if vector is None or len(operands) != 2:
                return None
            result = VectorType(types.boolean, vector.lanes) if compares else vector
            return result(*operands)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = _vector_among(signature.args)
        assert vector is not None
        pairs = zip(values, signature.args, strict=True)
        left, right = (broadcast(context, builder, value, source, vector) for value, source in pairs)
        return emit(builder, number_kind(vector), left, right)

    infer_global(function)(Typing)
    for operands in (VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType):
        lower_builtin(function, *operands)(lower)


def _arithmetic(name: str) -> Callable[..., Any]:
    def emit(builder: Any, kind: str, left: Any, right: Any) -> Any:
        if kind == "f":
            return getattr(builder, f"f{name}")(left, right, flags=["contract"])
        return getattr(builder, {"shr": "ashr" if kind == "s" else "lshr"}.get(name, name))(left, right)

    return emit


def _comparison(symbol: str) -> Callable[..., Any]:
    def emit(builder: Any, kind: str, left: Any, right: Any) -> Any:
        compare = {"f": builder.fcmp_ordered, "s": builder.icmp_signed, "u": builder.icmp_unsigned}[kind]
        return compare(symbol, left, right)

    return emit


def _extreme(symbol: str) -> Callable[..., Any]:
    return lambda builder, kind, left, right: builder.select(
        _comparison(symbol)(builder, kind, left, right), left, right
    )


for _name, _instruction in {
    "add": "add",
    "sub": "sub",
    "mul": "mul",
    "truediv": "div",
    "and": "and_",
    "or": "or_",
    "xor": "xor",
    "lshift": "shl",
    "rshift": "shr",
}.items():
    _define(getattr(operator, f"__{_name}__"), _arithmetic(_instruction))
    _define(getattr(operator, f"__i{_name}__"), _arithmetic(_instruction))
for _function, _symbol in (operator.lt, "<"), (operator.gt, ">"), (operator.le, "<="), (operator.ge, ">="):
    _define(_function, _comparison(_symbol), compares=True)
_define(min, _extreme("<"))
_define(max, _extreme(">"))
