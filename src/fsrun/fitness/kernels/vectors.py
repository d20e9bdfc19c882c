"""Sixteen float32 numbers as one numba value, so that kernels say which loops are vectors.

LLVM maps the value to whatever registers the processor has. Arithmetic works lane by lane, and a plain
number stands for sixteen copies of itself. A comparison gives an integer with one bit a lane, so
`if a < b` means "in any lane". Pad the last axis of what you `load` and `store`: like numba, they check
bounds only when compiled under NUMBA_BOUNDSCHECK=1.
"""

import operator
import sys
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, codegen
from numba.extending import lower_builtin, models, register_model, type_callable

intrinsic: Any = extending.intrinsic  # numba's own annotation counts the context as an argument.

WIDTH = 16
# How many sums a loop keeps going at once: with fewer the processor idles, and more overflow its registers.
SUMS = 8 if "+avx512f" in codegen.get_host_cpu_features() else 4
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)
_MANTISSA_BITS, _EXPONENT_BIAS = 23, 127


class LanesType(types.Type):
    pass


_LANES = LanesType("Lanes")
Lanes = Any  # For annotations: the value exists only in compiled code.


@register_model(LanesType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, _INTEGERS(order))


def _lowered(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Make `emit(builder, *vectors)` accept plain numbers too."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = []
        for value, kind in zip(values, signature.args, strict=True):
            if kind != _LANES:
                number = context.cast(builder, value, kind, types.float32)
                first = builder.insert_element(_FLOATS(ir.Undefined), number, ir.IntType(32)(0))
                value = _shuffle(builder, first, [0] * WIDTH)
            vectors.append(value)
        return emit(builder, *vectors)

    return generate


def _define(operation: Any, result: Any, emit: Callable[..., Any]) -> None:
    type_callable(operation)(lambda _: lambda a, b: result if _LANES in (a, b) else None)
    for pair in (LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType):
        lower_builtin(operation, *pair)(_lowered(emit))


def _arithmetic(instruction: str) -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"])


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.bitcast(builder.fcmp_ordered(sign, a, b), ir.IntType(WIDTH))


def _builtin(name: str, *flags: str) -> Callable[..., Any]:
    def emit(builder: Any, *vectors: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS] * len(vectors))
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32")
        return builder.call(function, vectors, fastmath=flags)

    return emit


def _across(combine: Callable[..., Any]) -> Callable[..., Any]:
    """Combine the lanes by halves, in a fixed order."""

    def emit(builder: Any, vector: Any) -> Any:
        half = WIDTH
        while half := half // 2:
            vector = combine(builder, vector, _shuffle(builder, vector, [i ^ half for i in range(WIDTH)]))
        return builder.extract_element(vector, ir.IntType(32)(0))

    return emit


def _power_of_two(builder: Any, whole: Any) -> Any:
    biased = builder.add(builder.fptosi(whole, _INTEGERS), _INTEGERS(_EXPONENT_BIAS))
    return builder.bitcast(builder.shl(biased, _INTEGERS(_MANTISSA_BITS)), _FLOATS)


def _exponent(builder: Any, positive: Any) -> Any:
    biased = builder.lshr(builder.bitcast(positive, _INTEGERS), _INTEGERS(_MANTISSA_BITS))
    return builder.sitofp(builder.sub(biased, _INTEGERS(_EXPONENT_BIAS)), _FLOATS)


def _unary(emit: Callable[..., Any], result: Any = _LANES) -> Any:
    return intrinsic(lambda _, a: (result(a), _lowered(emit)))


def _binary(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, a, b: (_LANES(a, b), _lowered(emit)))


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), _LANES, _arithmetic(_instruction))
    _define(getattr(operator, f"i{_name}"), _LANES, _arithmetic(_instruction))
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items():
    _define(getattr(operator, _name), types.uint16, _comparison(_sign))

_minimum, _maximum = _builtin("minnum", "nnan", "nsz"), _builtin("maxnum", "nnan", "nsz")
copies = _unary(lambda builder, vector: vector)
lane_numbers = intrinsic(lambda _: (_LANES(), lambda *_: _FLOATS([float(i) for i in range(WIDTH)])))
absolute = _unary(_builtin("fabs"))
square_root = _unary(_builtin("sqrt"))
rounded = _unary(_builtin("rint"))
power_of_two = _unary(_power_of_two)
exponent = _unary(_exponent)
smaller = _binary(_minimum)
larger = _binary(_maximum)
total = _unary(_across(_arithmetic("fadd")), types.float32)
least = _unary(_across(_minimum), types.float32)
greatest = _unary(_across(_maximum), types.float32)


@intrinsic
def where(_: Any, bits: Any, a: Any, b: Any) -> Any:
    """`a` in the lanes where a comparison held, and `b` in the others."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        held = builder.bitcast(values[0], ir.VectorType(ir.IntType(1), WIDTH))
        choose = _lowered(lambda builder, a, b: builder.select(held, a, b))
        return choose(context, builder, _LANES(a, b), values[1:])

    return _LANES(types.uint16, a, b), generate


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The place of the lowest set bit."""
    return word(word), lambda context, builder, signature, values: builder.cttz(*values, cgutils.false_bit)


@intrinsic
def running_sums(_: Any) -> Any:
    """An array of `SUMS` x `WIDTH` zeros on the stack. Indexed by short loops, it lives in registers."""
    kind = types.Array(types.float32, 2, "C")

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        room, array = ir.ArrayType(_FLOATS, SUMS), context.make_array(kind)(context, builder)
        data = builder.bitcast(cgutils.alloca_once_value(builder, room(None)), array.data.type)
        shape, strides = [*map(cgutils.intp_t, (SUMS, WIDTH))], [*map(cgutils.intp_t, (4 * WIDTH, 4))]
        context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=4, meminfo=None)
        return array._getvalue()

    return kind(), generate


def _address(context: Any, builder: Any, signature: Any, values: Any, dtype: Any = types.float32) -> Any:
    kind, index_kind = signature.args[:2]
    if kind.dtype != dtype or kind.layout != "C":
        raise TypeError(f"lanes need a contiguous {dtype} array, not {kind}")
    if isinstance(index_kind, types.BaseTuple):
        parts = list(zip(cgutils.unpack_tuple(builder, values[1]), signature.args[1], strict=True))
    else:
        parts = [(values[1], index_kind)]
    index = [context.cast(builder, value, part, types.intp) for value, part in parts]
    array = context.make_array(kind)(context, builder, values[0])
    if context.enable_boundscheck:
        end = builder.add(index[-1], index[-1].type(WIDTH - 1))
        cgutils.get_item_pointer(context, builder, kind, array, [*index[:-1], end], boundscheck=True)
    return builder.bitcast(
        cgutils.get_item_pointer(context, builder, kind, array, index), _FLOATS.as_pointer()
    )


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The sixteen numbers that start at `array[index]`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4, typ=_FLOATS)

    return _LANES(array, index), generate


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write sixteen numbers, starting at `array[index]`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # Without the fence LLVM turns a stored `where` into a masked store, which AMD's processors do slowly.
        fenced = _builtin("arithmetic.fence")(builder, values[2])
        builder.store(fenced, _address(context, builder, signature, values), align=4)
        return context.get_dummy_value()

    return types.none(array, index, _LANES), generate


def _half_words(context: Any, builder: Any, signature: Any, values: Any, upper: bool) -> Any:
    kind = ir.VectorType(ir.IntType(32), 2 * WIDTH)
    address = builder.bitcast(_address(context, builder, signature, values, types.uint64), kind.as_pointer())
    first = int(upper == (sys.byteorder == "little"))
    return _shuffle(builder, builder.load(address, align=8, typ=kind), [*range(first, 2 * WIDTH, 2)])


@intrinsic
def load_halves(_: Any, array: Any, index: Any) -> Any:
    """The lower and the upper halves of sixteen 64-bit words, each read as a whole number with a sign."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        halves = (_half_words(context, builder, signature, values, upper) for upper in (False, True))
        return cgutils.pack_array(builder, [builder.sitofp(half, _FLOATS) for half in halves])

    return types.UniTuple(_LANES, 2)(array, index), generate


@intrinsic
def upper_half_steps(_: Any, array: Any, index: Any) -> Any:
    """For sixteen 64-bit words: the upper half of the next word less their own, subtracted exactly."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        following = (values[0], builder.add(values[1], values[1].type(1)))
        runs = (_half_words(context, builder, signature, each, True) for each in (following, values))
        return builder.sitofp(builder.sub(*runs), _FLOATS)

    return _LANES(array, types.intp), generate
