"""NVIDIA's libmathdx, NVRTC and nvJitLink, as far as tools/cusolverdx.py needs them."""

import ctypes
import enum
import functools
from collections.abc import Mapping
from ctypes import byref, c_longlong, c_size_t, c_void_p
from pathlib import Path
from typing import Any

FUNCTIONS = {"potrf": 2, "geqrf": 7, "posv": 11, "gesv": 13, "gels": 14, "heev": 19, "gesvd": 22}


# The enumerators are those of libcusolverdx.h and libcommondx.h.
class Operator(enum.IntEnum):
    SIZE = 0
    IS_COMPLEX = 1
    PRECISION = 2
    SM = 3
    IS_BLOCK = 4
    BLOCK_DIM = 5
    API = 6
    FUNCTION = 7
    ARRANGEMENT = 8
    IS_LOWER = 9
    TRANSPOSE_MODE = 12
    LEADING_DIMENSION = 13
    BATCHES_PER_BLOCK = 14
    JOB = 15


class Trait(enum.IntEnum):
    SUGGESTED_BLOCK_DIM = 5
    SUGGESTED_BATCHES_PER_BLOCK = 6
    WORKSPACE_SIZE = 12


class Job(enum.IntEnum):
    NONE = 0
    ALL = 1
    OVERWRITE = 3
    SOME = 4


PRECISIONS = {"float": 5, "double": 6}

type Operators = Mapping[Operator, int | tuple[int, ...]]


class RefusedError(Exception):
    """One of NVIDIA's functions has refused its arguments."""


def _call(library: ctypes.CDLL, name: str, *arguments: Any) -> None:
    if status := getattr(library, name)(*arguments):
        raise RefusedError(f"{name} returned {status}")


def _fetched(library: ctypes.CDLL, name: str, handle: Any) -> bytes:
    size = c_size_t()
    _call(library, f"{name}Size", handle, byref(size))
    buffer = ctypes.create_string_buffer(size.value)
    _call(library, name, handle, buffer)
    return buffer.raw


def _strings(*texts: str) -> tuple[int, Any]:
    return len(texts), (ctypes.c_char_p * len(texts))(*(text.encode() for text in texts))


class Compiler:
    def __init__(self, libmathdx: Path, toolkit: Path, arch: int) -> None:
        self._rtc = ctypes.CDLL(toolkit / "lib64/libnvrtc.so.13", ctypes.RTLD_GLOBAL)
        self._linker = ctypes.CDLL(toolkit / "lib64/libnvJitLink.so.13", ctypes.RTLD_GLOBAL)
        self._dx = ctypes.CDLL(libmathdx)
        self._call = functools.partial(_call, self._dx)
        self._arch = arch

    def _described(self, operators: Operators) -> c_longlong:
        handle = c_longlong()
        self._call("cusolverdxCreateDescriptor", byref(handle))
        for key, value in {Operator.SM: 10 * self._arch, Operator.API: 0, **operators}.items():
            if isinstance(value, tuple):
                numbers = (c_longlong * len(value))(*value)
                self._call(
                    "cusolverdxSetOperatorInt64s", handle, key, c_size_t(len(value)), numbers
                )
            else:
                self._call("cusolverdxSetOperatorInt64", handle, key, c_longlong(value))
        self._call("cusolverdxSetOptionStr", handle, 0, b"solve")
        return handle

    def trait(self, operators: Operators, trait: Trait) -> int:
        """Of a block's dimensions, it is the first."""
        found, handle = (c_longlong * 3)(), self._described(operators)
        if trait is Trait.SUGGESTED_BLOCK_DIM:
            self._call("cusolverdxGetTraitInt64s", handle, trait, c_size_t(3), found)
        else:
            self._call("cusolverdxGetTraitInt64", handle, trait, found)
        return int(found[0])

    def cubin(self, operators: Operators, source: str) -> bytes:
        """Links the source with the device function `solve`, which the operators describe."""
        link, any_format = c_void_p(), 10
        options = _strings(f"-arch=sm_{self._arch}", "-lto", "-O3", "-no-cache")
        _call(self._linker, "nvJitLinkCreate", byref(link), *options)
        for part in self._compiled(source), *self._function(operators):
            size = c_size_t(len(part))
            _call(self._linker, "nvJitLinkAddData", link, any_format, part, size, b"part")
        if self._linker.nvJitLinkComplete(link):
            raise RuntimeError(_fetched(self._linker, "nvJitLinkGetErrorLog", link).decode())
        return _fetched(self._linker, "nvJitLinkGetLinkedCubin", link)

    def _compiled(self, source: str) -> bytes:
        program = c_void_p()
        _call(self._rtc, "nvrtcCreateProgram", byref(program), source.encode(), None, 0, None, None)
        options = _strings(f"-arch=compute_{self._arch}", "-std=c++17", "-dlto", "-rdc=true")
        if self._rtc.nvrtcCompileProgram(program, *options):
            raise RuntimeError(_fetched(self._rtc, "nvrtcGetProgramLog", program).decode())
        return _fetched(self._rtc, "nvrtcGetLTOIR", program)

    def _function(self, operators: Operators) -> list[bytes]:
        handle, code, count, target_sm = self._described(operators), c_longlong(), c_size_t(), 1
        self._call("commondxCreateCode", byref(code))
        self._call("commondxSetCodeOptionInt64", code, target_sm, c_longlong(10 * self._arch))
        self._call("cusolverdxFinalizeCode", code, handle)
        self._call("commondxGetCodeNumLTOIRs", code, byref(count))
        sizes = (c_size_t * count.value)()
        self._call("commondxGetCodeLTOIRSizes", code, count, sizes)
        parts = [ctypes.create_string_buffer(size) for size in sizes]
        addresses = (c_void_p * len(parts))(*map(ctypes.addressof, parts))
        self._call("commondxGetCodeLTOIRs", code, count, addresses)
        size = c_size_t()
        self._call("cusolverdxGetUniversalFATBINSize", handle, byref(size))
        parts.append(ctypes.create_string_buffer(size.value))
        self._call("cusolverdxGetUniversalFATBIN", handle, size, parts[-1])
        return [part.raw for part in parts]
