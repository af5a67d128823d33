"""SIMD vectors of float32 as numba types, and the operations on them.

In this file and in `tiles.py`, a *vector* is 16 lanes, and a *register* is the `REGISTER` lanes
that the CPU works on at once. A value holds a fixed number of either.

LLVM maps them onto whatever vector registers the CPU has. Its automatic vectoriser does not keep a
tile of a matrix product in registers, so the kernel spells that part out with these.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils, codegen
from numba.extending import intrinsic, models, register_model

LANES = 16
_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
# A tile of four rows is up to WIDEST registers wide, so that its sums never spill to memory.
# They take 16 of AVX-512's 32 registers, 12 of AVX2's 16, and 24 of the 32 that 64-bit ARM has.
REGISTER, WIDEST = (16, 4) if "+avx512f" in _FEATURES else (8, 3)
_INT32 = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _Vectors(types.Type):  # type: ignore[misc]
    """The numba type of `count` vectors, each of `lanes` floats."""

    def __init__(self, count: int, lanes: int = LANES) -> None:
        super().__init__(name=f"softdebias_vectors_{count}_of_{lanes}")
        self.count = count
        self.lanes = lanes
        self.llvm = ir.ArrayType(ir.VectorType(ir.FloatType(), lanes), count)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Vectors, (self.count, self.lanes)


@register_model(_Vectors)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    """The data model that tells numba to hold `_Vectors` as an LLVM array of vectors."""

    def __init__(self, manager: Any, vectors: Any) -> None:
        super().__init__(manager, vectors, vectors.llvm)


def _address(
    context: Any, builder: Any, signature: Any, arguments: Any, kind: Any = _VECTOR
) -> Any:
    """Emit the address of matrix[row, column], from a call's first three arguments.

    In place of a matrix, the call may give an array of the addresses of its rows.
    """
    matrix_type = signature.args[0]
    matrix = context.make_array(matrix_type)(context, builder, arguments[0])
    indices = [context.cast(builder, arguments[i], signature.args[i], types.intp) for i in (1, 2)]
    number = cgutils.get_item_pointer(
        context, builder, matrix_type, matrix, indices[: matrix_type.ndim]
    )
    if matrix_type.ndim == 1:
        row = builder.inttoptr(builder.load(number), ir.FloatType().as_pointer())
        number = builder.gep(row, indices[1:])
    return builder.bitcast(number, kind.as_pointer())


@intrinsic
def address(typing_context: Any, matrix: Any, row: Any) -> Any:
    """Return the address of matrix[row], as an integer."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(matrix)(context, builder, arguments[0])
        number = context.cast(builder, arguments[1], row, types.intp)
        offset = builder.mul(number, builder.extract_value(array.strides, 0))
        return builder.add(builder.ptrtoint(array.data, cgutils.intp_t), offset)

    return types.intp(matrix, row), generate


def _call(builder: Any, name: str, result: Any, arguments: list[Any]) -> Any:
    """Emit a call to the LLVM intrinsic of this name."""
    function_type = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, function_type, name)
    return builder.call(function, arguments)


def _pick(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    """Emit a shuffle that picks these lanes from `first` followed by `second`."""
    lanes = list(lanes)
    return builder.shuffle_vector(first, second, ir.VectorType(_INT32, len(lanes))(lanes))


def _filled(builder: Any, number: Any) -> Any:
    """Emit a vector with this number in every lane."""
    first = builder.insert_element(ir.Constant(_VECTOR, None), number, _INT32(0))
    return _pick(builder, first, first, [0] * LANES)


@intrinsic(prefer_literal=True)
def zeros(typing_context: Any, count: Any) -> Any:
    """Return `count` vectors of zeros. The count must be a constant."""
    vectors = _Vectors(count.literal_value)
    return vectors(count), lambda *_: ir.Constant(vectors.llvm, None)


@intrinsic(prefer_literal=True)
def registers(typing_context: Any, count: Any) -> Any:
    """Return `count` registers of zeros, for one row of a tile. The count must be a constant."""
    vectors = _Vectors(count.literal_value, REGISTER)
    return vectors(count), lambda *_: ir.Constant(vectors.llvm, None)


@intrinsic
def load(typing_context: Any, matrix: Any, row: Any, column: Any, like: Any) -> Any:
    """Load as many vectors or registers as `like` has, from matrix[row, column] on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments, like.llvm.element)
        parts = (builder.gep(address, [_INT32(n)]) for n in range(like.count))
        return cgutils.pack_array(builder, [builder.load(part, align=4) for part in parts])

    return like(matrix, row, column, like), generate


@intrinsic(prefer_literal=True)
def repeat(typing_context: Any, matrix: Any, row: Any, column: Any, length: Any) -> Any:
    """Return one vector that repeats the `length` numbers from matrix[row, column] on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.VectorType(ir.FloatType(), length.literal_value)
        part = builder.load(_address(context, builder, signature, arguments, kind), align=4)
        filled = _pick(builder, part, part, (lane % kind.count for lane in range(LANES)))
        return cgutils.pack_array(builder, [filled])

    return _Vectors(1)(matrix, row, column, length), generate


@intrinsic
def store(typing_context: Any, matrix: Any, row: Any, column: Any, vectors: Any) -> Any:
    """Write the vectors to memory, from matrix[row, column] on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, vectors.llvm.element)
        for n, vector in enumerate(cgutils.unpack_tuple(builder, arguments[3])):
            builder.store(vector, builder.gep(address, [_INT32(n)]), align=4)

    return types.none(matrix, row, column, vectors), generate


@intrinsic
def add_product(typing_context: Any, totals: Any, factor: Any, vectors: Any) -> Any:
    """Return totals + factor * vectors, lane by lane, where the factor is one vector."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums, (scale,), terms = (cgutils.unpack_tuple(builder, value) for value in arguments)
        scale = _pick(builder, scale, scale, range(totals.lanes))
        name = f"llvm.fmuladd.v{totals.lanes}f32"
        pairs = zip(terms, sums, strict=True)
        return cgutils.pack_array(
            builder, [_call(builder, name, scale.type, [scale, *p]) for p in pairs]
        )

    return totals(totals, factor, vectors), generate


@intrinsic
def splat(typing_context: Any, number: Any) -> Any:
    """Return one vector with this number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.pack_array(builder, [_filled(builder, arguments[0])])

    return _Vectors(1)(types.float32), generate


@intrinsic
def blanking(typing_context: Any, count: Any) -> Any:
    """Return a mask of `count` zeros and then ones, which blanks lanes that were already done."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        number = context.cast(builder, arguments[0], count, types.float32)
        is_kept = builder.fcmp_ordered(">=", _VECTOR(list(range(LANES))), _filled(builder, number))
        return cgutils.pack_array(builder, [builder.uitofp(is_kept, _VECTOR)])

    return _Vectors(1)(count), generate


@intrinsic
def absolute(typing_context: Any, vector: Any) -> Any:
    """Return the absolute value of each lane of one vector."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        signed = cgutils.unpack_tuple(builder, arguments[0])
        return cgutils.pack_array(
            builder, [_call(builder, f"llvm.fabs.v{LANES}f32", _VECTOR, signed)]
        )

    return vector(vector), generate


@intrinsic
def multiply(typing_context: Any, first: Any, second: Any) -> Any:
    """Return the product of two vectors, lane by lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        factors = (builder.extract_value(value, 0) for value in arguments)
        return cgutils.pack_array(builder, [builder.fmul(*factors)])

    return first(first, second), generate


@intrinsic
def add_rounded(
    typing_context: Any, totals: Any, factor: Any, vectors: Any, shift: Any, unseen: Any
) -> Any:
    """Return totals + ((factor * vectors + shift) - shift).

    A large shift rounds the product to a whole number, and a shift of 0 leaves it as it is. The
    first vector's product is also multiplied by `unseen`, a mask from `blanking`.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums, (scale,), terms, (large,), (weights,) = (
            cgutils.unpack_tuple(builder, value) for value in arguments
        )
        scale, large, weights = (
            _pick(builder, x, x, range(totals.lanes)) for x in (scale, large, weights)
        )
        scales = [builder.fmul(scale, weights)] + [scale] * (totals.count - 1)
        name = f"llvm.fmuladd.v{totals.lanes}f32"
        results = []
        for total, by, term in zip(sums, scales, terms, strict=True):
            shifted = _call(builder, name, by.type, [by, term, large])
            results.append(builder.fadd(total, builder.fsub(shifted, large)))
        return cgutils.pack_array(builder, results)

    return totals(totals, factor, vectors, shift, unseen), generate


def _unzip(builder: Any, four: list[Any], run: int) -> list[Any]:
    """Emit shuffles that deal the lanes of four vectors out to four others, `run` at a time."""
    for _ in range(2):
        four = [
            _pick(builder, pair[0], pair[1], (n for n in range(2 * LANES) if n // run % 2 == turn))
            for turn in range(2)
            for pair in (four[:2], four[2:])
        ]
    return four


@intrinsic
def interleave(typing_context: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Return four vectors: the first four lanes of a, b, c and d, their second four, and so on."""
    result = types.UniTuple(a, 4)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        four = _unzip(builder, [builder.extract_value(value, 0) for value in arguments], 4)
        return context.make_tuple(builder, result, [cgutils.pack_array(builder, [v]) for v in four])

    return result(a, b, c, d), generate


@intrinsic
def sum_fours(typing_context: Any, vectors: Any) -> Any:
    """Reduce four vectors to one, by adding up each group of four neighbouring lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        # Moves within a group of four lanes are cheap, so the order is mended only at the end.
        def add_pairs(first: Any, second: Any) -> Any:
            evens = [group + lane for group in range(0, LANES, 4) for lane in (0, 2, 16, 18)]
            picks = (_pick(builder, first, second, (n + odd for n in evens)) for odd in (0, 1))
            return builder.fadd(*picks)

        a, b, c, d = cgutils.unpack_tuple(builder, arguments[0])
        mixed = add_pairs(add_pairs(a, b), add_pairs(c, d))
        order = (lane % 4 * 4 + lane // 4 for lane in range(LANES))
        return cgutils.pack_array(builder, [_pick(builder, mixed, mixed, order)])

    return _Vectors(1)(vectors), generate


@intrinsic
def sum_lanes(typing_context: Any, vector: Any) -> Any:
    """Return the sum of one vector's lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = builder.extract_value(arguments[0], 0)
        while half := sums.type.count // 2:
            halves = (_pick(builder, sums, sums, range(n, n + half)) for n in (0, half))
            sums = builder.fadd(*halves)
        return builder.extract_element(sums, _INT32(0))

    return types.float32(vector), generate


def _prefetching(is_for_writing: bool) -> Callable[..., None]:
    """Return the code generator of a prefetch into the L2 cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        keep_in_second_level = _INT32(2)
        data = _INT32(1)
        hints = [_INT32(int(is_for_writing)), keep_in_second_level, data]
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), [address, *hints])

    return generate


@intrinsic
def prefetch(typing_context: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Ask the CPU to fetch the cache line of matrix[row, column], for reading."""
    return types.none(matrix, row, column), _prefetching(is_for_writing=False)


@intrinsic
def prefetch_to_write(typing_context: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Ask the CPU to fetch the cache line of matrix[row, column], for writing."""
    return types.none(matrix, row, column), _prefetching(is_for_writing=True)
