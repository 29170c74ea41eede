"""Teaches numba the operations of `lanes`, as LLVM's vector instructions.

Without fastmath, LLVM would not vectorise a sum; and on loops this short, its checks for arrays
that overlap cost more than the work.
"""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from cfrec.jit import lanes

_VECTOR, _LANE = ir.VectorType(ir.FloatType(), lanes.LANES), ir.IntType(32)
_Type: Any = type("Lanes", (types.Type,), {})
_LANES = _Type("Lanes")


def teach() -> None:
    extending.register_model(_Type)(
        lambda manager, kind: extending.models.PrimitiveModel(manager, kind, _VECTOR)
    )
    _define(lanes.spread, _LANES, (types.Number,), lambda call: call.vector(0))
    _define(lanes.load, _LANES, (types.Array, types.Integer), _load)
    _define(lanes.store, types.none, (types.Array, types.Integer, _Type), _store)
    _define(lanes.inverse_root, _LANES, (_Type,), _inverse_root)
    _define(lanes.total, types.float64, (_Type,), _total)
    for name in ("add", "sub", "mul"):
        for operation in (getattr(operator, name), getattr(operator, f"i{name}")):
            for other in (_Type, types.Number):
                _define(operation, _LANES, (_Type, other), _arithmetic(f"f{name}"))


class _Call:
    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context, self.builder = context, builder
        self._kinds, self._values = signature.args, values

    def vector(self, at: int) -> Any:
        if self._kinds[at] == _LANES:
            return self._values[at]
        single = self.context.cast(self.builder, self._values[at], self._kinds[at], types.float32)
        first = self.builder.insert_element(_VECTOR(None), single, _LANE(0))
        return self.builder.shuffle_vector(first, first, ir.VectorType(_LANE, lanes.LANES)(None))

    def address(self) -> Any:
        """Of the lanes that the first two arguments name."""
        context, builder = self.context, self.builder
        values = context.make_array(self._kinds[0])(context, builder, self._values[0])
        first = context.cast(builder, self._values[1], self._kinds[1], types.intp)
        if context.enable_boundscheck:
            for end in (first, builder.add(first, first.type(lanes.LANES - 1))):
                cgutils.do_boundscheck(context, builder, end, values.nitems)
        return builder.bitcast(builder.gep(values.data, [first]), _VECTOR.as_pointer())


def _define(function: Any, result: Any, kinds: Any, emit: Callable[[_Call], Any]) -> None:
    def typed(*given: Any) -> Any:
        return result if all(map(isinstance, given, kinds)) else None

    typers = (lambda a: typed(a), lambda a, b: typed(a, b), lambda a, b, c: typed(a, b, c))
    extending.type_callable(function)(lambda _: typers[len(kinds) - 1])
    extending.lower_builtin(function, *kinds)(lambda *call: emit(_Call(*call)))


def _arithmetic(instruction: str) -> Callable[[_Call], Any]:
    return lambda call: getattr(call.builder, instruction)(call.vector(0), call.vector(1))


def _load(call: _Call) -> Any:
    return call.builder.load(call.address(), align=4)


def _store(call: _Call) -> Any:
    call.builder.store(call.vector(2), call.address(), align=4)
    return call.context.get_dummy_value()


def _inverse_root(call: _Call) -> Any:
    builder, wholes = call.builder, ir.VectorType(_LANE, lanes.LANES)
    halved = builder.lshr(builder.bitcast(call.vector(0), wholes), wholes([1] * lanes.LANES))
    return builder.bitcast(builder.sub(wholes([lanes.ROOT_BITS] * lanes.LANES), halved), _VECTOR)


def _total(call: _Call) -> Any:
    builder = call.builder
    singles = (builder.extract_element(call.vector(0), _LANE(at)) for at in range(lanes.LANES))
    return builder.fpext(reduce(builder.fadd, singles), ir.DoubleType())
