"""Python's own constructors, for kernels, which hold the interpreter's lock.

An object is its address, as `id` gives it. Only functions of Python's stable ABI are called, and
nothing here knows how an object is laid out.
"""

from typing import Any

import numpy as np
from numba import types

from kpe_spark.columnar.jit import step
from kpe_spark.columnar.strings import Strings

_OBJECT = _SIZE = types.intp
_REPLACE = np.frombuffer(b"replace\0", np.uint8)


def _api(name: str, result: Any, *arguments: Any) -> Any:
    return types.ExternalFunction(name, result(*arguments))


# Each gives a new reference, or 0 if it failed.
new_integer = _api("PyLong_FromSsize_t", _OBJECT, _SIZE)
new_float = _api("PyFloat_FromDouble", _OBJECT, types.float64)
new_tuple = _api("PyTuple_New", _OBJECT, _SIZE)
call = _api("PyObject_CallObject", _OBJECT, _OBJECT, _OBJECT)
_decode = _api("PyUnicode_DecodeUTF8", _OBJECT, types.uintp, _SIZE, types.uintp)

_set_item = _api("PyTuple_SetItem", types.intc, _OBJECT, _SIZE, _OBJECT)
_append = _api("PyList_Append", types.intc, _OBJECT, _OBJECT)
_hold = _api("Py_IncRef", types.void, _OBJECT)
release = _api("Py_DecRef", types.void, _OBJECT)
untrack = _api("PyObject_GC_UnTrack", types.void, _OBJECT)
_clear_error = _api("PyErr_Clear", types.void)


@step
def made(new: int) -> int:
    """Given sound arguments, a constructor fails only for want of memory."""
    if not new:
        _clear_error()
        raise MemoryError
    return new


@step
def new_string(strings: Strings, index: int) -> int:
    start = strings.offsets[index]
    address = strings.data.ctypes.data + np.uintp(start)
    return _decode(address, strings.offsets[index + 1] - start, _REPLACE.ctypes.data)


@step
def new_reference(existing: int) -> int:
    _hold(existing)
    return existing


@step
def put(row: int, place: int, new: int) -> None:
    """Hand a new reference to a tuple, which must have a single holder."""
    _set_item(row, place, made(new))


@step
def append(items: int, new: int) -> None:
    """Hand a new reference to a list."""
    failed = _append(items, made(new))
    release(new)
    made(not failed)
