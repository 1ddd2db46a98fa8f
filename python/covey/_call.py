"""One call of a compiled function, on arrays of any kind.

Names of functions, arrays and options are those of the compiled descriptions.
"""

import dataclasses
import sys
from typing import Any

import numpy as np

from covey import _core
from covey._advice import Flagged
from covey._arguments import Arrays, is_instance
from covey._dask import call_lazily
from covey._screening import screened, screened_option, with_lists_as_arrays
from covey._signature import Signature, operands_of, signature_of
from covey._sites import SITES, Backend, Kernel, RaisedFlag, Site, check_site_options, site_for
from covey._status import with_nan_where_flagged
from covey._tensors import is_tensor


def is_compiling() -> bool:
    return "torch._dynamo" in sys.modules and sys.modules["torch"].compiler.is_dynamo_compiling()


def call(
    function: str,
    inputs: dict[str, Any],
    options: dict[str, Any],
    check: bool,
    return_status: bool,
    backend: Backend,
    kernel: Kernel,
    threads: int | None,
    with_optional: bool = False,
) -> Arrays:
    """Returns the outputs, which are of the first input's kind.

    An input that is also an option, such as `ridge`, may be a number. `with_optional` asks for the
    optional outputs too. Most calls need no more Python than this, so every line here counts.
    """
    check = not (return_status or not check)
    if is_compiling():
        from covey._dynamo import call_while_compiling

        return call_while_compiling(
            function, inputs, options, check, backend, kernel, threads, with_optional
        )
    for first in inputs.values():  # noqa: B007, the quickest way to a dict's first value
        break
    outputs = None
    try:
        if site := SITES.get(
            (type(first), getattr(first, "is_cpu", None), backend, kernel, threads)
        ):
            outputs = site.try_call(
                _core.functions[function], inputs, options, with_optional, check
            )
    except RaisedFlag as flag:
        raise Flagged(function, inputs, options).error(*flag.args) from None
    if outputs is None:
        return Call(function, options, check, backend, kernel, threads, with_optional)(inputs)
    return outputs


@dataclasses.dataclass(slots=True, weakref_slot=True)
class Call:
    """A call but for its arrays. It takes whatever the extension does not take as it is.

    It is never changed, and so can be a static argument in JAX.
    """

    function: str
    options: dict[str, Any]
    check: bool
    backend: Backend
    kernel: Kernel
    threads: int | None
    with_optional: bool = False
    first_is_transpose: bool = False
    """A hint to JAX, whose arrays have no strides to tell that. It changes no result."""

    def __hash__(self) -> int:
        return hash((self.function, *sorted(self.options)))

    def __call__(self, given: dict[str, Any]) -> Arrays:
        inputs, options = self._sorted_out(given)
        threads = check_site_options(self.backend, self.kernel, self.threads)
        plain = dataclasses.replace(self, options=options, threads=threads)
        first, *_ = values = inputs.values()
        if any(is_instance(value, "dask.array", "Array") for value in values):
            return call_lazily(plain, inputs)
        if is_tensor(first):
            from covey.torch import TORCH

            return TORCH.call(plain, inputs)
        if is_instance(first, "jax", "Array") or any(
            is_instance(value, "jax.core", "Tracer") for value in values
        ):
            from covey.jax import JAX

            return JAX.call(plain, inputs)
        outputs = plain.solve(inputs)
        if isinstance(first, np.matrix):
            return {name: np.asmatrix(x) if x.ndim == 2 else x for name, x in outputs.items()}
        return outputs

    def _sorted_out(self, given: dict[str, Any]) -> tuple[Arrays, dict[str, Any]]:
        """Returns the screened arrays, and the options with the inputs that are one number."""
        operands = operands_of(self.function)
        inputs, options = {}, dict(self.options)
        for name, value in given.items():
            if not operands[name].axes and np.isscalar(value):
                options[name] = value
            elif value is not None or not operands[name].is_optional:
                inputs[name] = screened(name, value)
        matrices = [name for name in inputs if len(operands[name].axes) == 2]
        return with_lists_as_arrays(inputs, matrices), {
            name: screened_option(name, value) for name, value in options.items()
        }

    def signature(self, inputs: Arrays) -> Signature:
        """Refuses a wrong call, and solves nothing."""
        return signature_of(self.function, inputs, self.options, self.with_optional)

    def solve(self, inputs: Arrays, origin: tuple[int, ...] | None = None) -> Arrays:
        """Solves at once, unseen by any framework. `origin` is where a Dask chunk begins."""
        first = next(iter(inputs.values()))
        site = site_for(first, self.backend, self.kernel, self.threads)
        with site.scope(first):
            inputs = {name: site.asarray(name, value, first) for name, value in inputs.items()}
            can_raise = not site.is_capturing()
            try:
                outputs = self._solve_at(site, inputs, self.check and can_raise)
            except RaisedFlag as flag:
                flagged = Flagged(self.function, inputs, self.options)
                raise flagged.error(flag.args[0], origin) from None
            if self.check and not can_raise:
                return with_nan_where_flagged(site.xp, self.function, outputs)
            return outputs

    def _solve_at(self, site: Site, inputs: Arrays, check: bool) -> Arrays:
        """Converts the inputs no further than the extension needs."""
        function = _core.functions[self.function]
        if outputs := site.call(function, inputs, self.options, self.with_optional, check):
            return outputs
        signature = self.signature(inputs)
        inputs = {
            name: signature.with_all_batch_axes(name, site.cast(array, signature.specs[name].dtype))
            for name, array in inputs.items()
        }
        if outputs := site.call(function, inputs, signature.options, self.with_optional, check):
            return outputs
        inputs = {
            name: site.dense_copy(array, signature.dense_shape(name))
            for name, array in inputs.items()
        }
        if outputs := site.call(function, inputs, signature.options, self.with_optional, check):
            return outputs
        raise TypeError(f"covey cannot read the memory of {' or '.join(inputs)}")
