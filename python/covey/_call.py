"""One call of a compiled function, on arrays of any kind."""

import dataclasses
import math
from typing import Any, Self

import numpy as np

from covey import _core
from covey._advice import Flagged
from covey._arguments import Array, is_instance
from covey._dask import call_lazily
from covey._foreign import call_on_loan, is_foreign
from covey._narrowing import flag_narrowing_overflow
from covey._signature import Signature, operands_of, signature_of
from covey._sites import Backend, Kernel, check_site_options, site_for

type Arrays = dict[str, Array]


@dataclasses.dataclass
class Call:
    """`function`, `options` and the arrays' names are those of the compiled description."""

    function: str
    options: dict[str, Any]
    check: bool
    backend: Backend
    kernel: Kernel
    threads: int | None
    wanted: tuple[str, ...] = ()
    """The optional outputs to make."""
    public_name: str = ""
    """For messages, if it is not `function`."""

    def __call__(self, **given: Any) -> Arrays:
        """Returns the outputs, which are of the first input's kind."""
        operands = operands_of(self.function)
        inputs = {
            name: value
            for name, value in given.items()
            if value is not None or not operands[name].is_optional
        }
        if not any(map(is_foreign, inputs.values())):
            return self.solve(inputs)
        if any(is_instance(value, "dask.array", "Array") for value in inputs.values()):
            return call_lazily(self, inputs)
        return call_on_loan(self.solve, inputs)

    def unless_number(self, name: str, value: Any) -> Array | None:
        """For what is either an option, or an array with one number for each matrix."""
        if not np.isscalar(value):
            return value
        self.options[name] = value
        return None

    def signature(self, inputs: Arrays) -> Signature:
        """Refuses a wrong call, and solves nothing."""
        check_site_options(self.backend, self.kernel, self.threads)
        return signature_of(self.function, inputs, self.options, self.wanted)

    def solve(
        self, inputs: Arrays, narrows: bool = False, origin: tuple[int, ...] | None = None
    ) -> Arrays:
        """If it `narrows`, the results will be rounded to single precision.

        `origin` is where these matrices begin in a Dask array.
        """
        site = site_for(next(iter(inputs.values())), self.backend, self.kernel, self.threads)
        with site.scope():
            inputs = {name: site.asarray(name, value) for name, value in inputs.items()}
            signature = signature_of(self.function, inputs, self.options, self.wanted)
            count = math.prod(signature.batch)
            outputs, exported = {}, {}
            for name, spec in signature.specs.items():
                shape = signature.batch + spec.shape
                if spec.operand.is_written:
                    # It comes from `empty`, so reshaping it cannot make a copy.
                    array = outputs[name] = site.empty(shape, spec.dtype)
                else:
                    array = site.spread(inputs[name], shape, spec.dtype)
                exported[name] = site.export(array.reshape(count, *spec.rows_and_columns))
            _core.functions[self.function].run(
                site.executor(), signature.scalar, exported, signature.options
            )

            if narrows and signature.scalar.name in ("float64", "complex128"):
                self.fit_single_precision(inputs, outputs)
            if self.check and outputs["status"].any():
                function = self.public_name or self.function
                flagged = Flagged(function, inputs, self.options, np.dtype(signature.scalar.name))
                raise flagged.error(outputs["status"], origin)
            return {name: array if array.ndim else array[()] for name, array in outputs.items()}

    def fit_single_precision(self, inputs: Arrays, outputs: Arrays) -> None:
        results = [
            array
            for name, array in outputs.items()
            if name not in ("status", "ranks", *self.wanted)
        ]
        flag_narrowing_overflow(outputs["status"], *results)
        if "ranks" in outputs:
            outputs["ranks"] *= outputs["status"] == 0


class HasStatus:
    """A result whose `status` does not unpack."""

    status: Array

    def _with_status(self, outputs: Arrays) -> Self:
        self.status = outputs["status"]
        return self
