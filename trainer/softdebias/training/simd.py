"""Sixteen float32 lanes as a numba type.

LLVM maps them onto whatever vector registers the CPU has. Its automatic vectoriser does not keep
a tile of a matrix product in registers, so the kernel spells that part out with these.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 16
_INT32 = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="softdebias_lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes_type: Any) -> None:
        super().__init__(manager, lanes_type, _VECTOR)


_lanes = _LanesType()


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """The address of matrix[row, column], from a call's first three arguments."""
    matrix_type = signature.args[0]
    matrix = context.make_array(matrix_type)(context, builder, arguments[0])
    indices = [context.cast(builder, arguments[i], signature.args[i], types.intp) for i in (1, 2)]
    address = cgutils.get_item_pointer(context, builder, matrix_type, matrix, indices)
    return builder.bitcast(address, _VECTOR.as_pointer())


def _call(builder: Any, name: str, result: Any, arguments: list[Any]) -> Any:
    function_type = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, function_type, name)
    return builder.call(function, arguments)


@intrinsic
def zeros(typing_context: Any) -> Any:
    return _lanes(), lambda *_: ir.Constant(_VECTOR, None)


@intrinsic
def load(typing_context: Any, matrix: Any, row: Any, column: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _lanes(matrix, row, column), generate


@intrinsic
def store(typing_context: Any, matrix: Any, row: Any, column: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _address(context, builder, signature, arguments), align=4)

    return types.none(matrix, row, column, lanes), generate


@intrinsic
def add_scaled(typing_context: Any, total: Any, scale: Any, lanes: Any) -> Any:
    """total + scale * lanes"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(ir.Constant(_VECTOR, None), arguments[1], _INT32(0))
        scales = builder.shuffle_vector(first, first, ir.VectorType(_INT32, LANES)(None))
        name = f"llvm.fmuladd.v{LANES}f32"
        return _call(builder, name, _VECTOR, [scales, arguments[2], arguments[0]])

    return _lanes(_lanes, types.float32, _lanes), generate


@intrinsic
def prefetch(typing_context: Any, matrix: Any, row: Any, column: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        for_reading, keep_in_second_level, data = _INT32(0), _INT32(2), _INT32(1)
        hints = [for_reading, keep_in_second_level, data]
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), [address, *hints])

    return types.none(matrix, row, column), generate
