"""How the pixel loops are compiled, and two machine operations that Numba has no name for."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba.extending
from llvmlite import ir

Function = TypeVar("Function", bound=Callable[..., Any])

BLOCK = 64
# Callers leave out the first argument, which the decorator's own annotations do not allow for.
intrinsic: Callable[..., Callable[..., int]] = cast(Any, numba.extending.intrinsic)


def compiled(function: Function, **options: Any) -> Function:
    """Compile on first use, release the GIL, and keep the machine code on disk.

    Numba checks its cache against the function's own file only, so a compiled function never
    calls one from another stage: stages are joined in Python.
    """
    kernel = numba.njit(nogil=True, error_model="numpy", **options)(function)
    with suppress(RuntimeError):  # neither the install nor the home folder can be written
        kernel.enable_caching()
    return cast(Function, kernel)


def inlined(function: Function) -> Function:
    """Like `compiled`, for a small step of a hot loop."""
    return compiled(function, inline="always")


def vectorised(function: Function) -> Function:
    """Like `compiled`, but sums may be reordered, which lets them run several terms at a time."""
    return compiled(function, fastmath={"reassoc", "contract", "nsz", "arcp"})


@intrinsic
def changes_after(_context: Any, values: Any, index: Any) -> Any:
    """Return a word whose bit i says that ``values[index + i] != values[index + i + 1]``."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        block = ir.VectorType(ir.IntType(values.dtype.bitwidth), BLOCK)
        here = builder.gep(data, [arguments[1]])
        ahead = builder.gep(here, [ir.IntType(64)(1)])
        left, right = (
            builder.load(builder.bitcast(at, block.as_pointer()), align=1) for at in (here, ahead)
        )
        return builder.bitcast(builder.icmp_unsigned("!=", left, right), ir.IntType(BLOCK))

    return numba.int64(values, numba.int64), generate


@intrinsic
def lowest_bit(_context: Any, word: Any) -> Any:
    """Return the position of the lowest set bit."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return numba.int64(numba.int64), generate
