"""A problem as an ordinary operator: a signature, and a fixture whose bound is derived."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from acl_validate.checking.calls import Caller, with_gradients
from acl_validate.checking.data import bell, describe_pattern, generate, patterns_of, rescaled_patterns
from acl_validate.checking.kernel import Adapter, OutputType
from acl_validate.checking.outputs import output_types
from acl_validate.checking.problem import Problem, id_names, several
from acl_validate.checking.rows import Row, Rows, with_scalars
from acl_validate.checking.shapes import Sizes, nearest, sizes_text
from acl_validate.checking.survey import Survey
from acl_validate.core.case import Case
from acl_validate.core.dtypes import Array, widen
from acl_validate.core.errors import InvalidCase, UsageError, describe, require
from acl_validate.datasets.algebra import table
from acl_validate.datasets.draw import Columns, Draw
from acl_validate.diagnosis.shrink import shorter_lengths
from acl_validate.fixtures.fixture import Fixture
from acl_validate.fixtures.inputs.patterns import Source
from acl_validate.signatures.attributes import Attribute, Choice, Int
from acl_validate.signatures.signature import Input, Output, Signature
from acl_validate.tolerance.expected import Expected
from acl_validate.tolerance.precision import Precision

_DRAWN_ROWS = 24


@dataclass(frozen=True, eq=False, kw_only=True)
class _Fixture(Fixture):
    """A plain reference may divide 0 by 0, or overflow even in float64, where a careful kernel has an answer."""

    means_infinities: bool  # whether it gives some on ordinary data too, as a mask does

    def expect(self, case: Case, inputs: Mapping[str, Array], precision: Precision) -> list[Expected]:
        expected = super().expect(case, inputs, precision)
        if not all(np.isfinite(widen(array)).all() for array in inputs.values()):
            return expected
        return [
            item.without(np.isnan(item.value) if self.means_infinities else ~np.isfinite(item.value))
            for item in expected
        ]


class Operator:
    """Making one registers its fixture. With gradients, its further inputs are the gradients of the outputs, and its
    further outputs those of the inputs."""

    def __init__(self, problem: Problem) -> None:
        self._survey = Survey(problem)
        self.problem = problem = self._survey.problem
        self._choices = {scalar.name: list(scalar.values) for scalar in problem.scalars if scalar.varies}
        self._types = {dtype: output_types(self._survey, dtype) for dtype in problem.dtypes}
        self._upstream = self._upstream_names()
        self._rows = Rows(self._survey, patterns_of(problem))
        first = self._columns(self._survey.base, problem.first_scalars)
        self.fixture = _Fixture(
            self._signature(),
            reference=self._reference,
            bound="derived",
            arrays=problem.arrays,
            dataset=table(" ".join([*first, "data"]), [*first.values(), patterns_of(problem)[0]]),
            patterns=patterns_of(problem),
            rescaled_patterns=rescaled_patterns(problem),
            generate={operand.name: partial(generate, problem, operand) for operand in problem.operands}
            | dict.fromkeys(self._upstream, _upstream_values),
            draw=self._draw,
            rows=self._rows.affordable_draws(_DRAWN_ROWS),
            fast_paths=self._planned,
            thorough=True,
            simpler=self._simpler,
            describe=self._describe,
            means_infinities=any(np.isinf(output).any() for output in self._survey.outputs),
        )

    def adapter(self, kernel: Callable[..., Any], device: str = "cpu", **declarations: Any) -> Adapter:
        """How to call that kernel. Its `backend(kernel)` is the backend."""
        problem = self.problem
        names = {operand.given_name: operand.name for operand in problem.operands}
        if shared := declarations.get("in_place"):
            declarations["in_place"] = [names.get(given, given) for given in several(shared)]
        caller = Caller(kernel, problem.scalars)
        takes_out = bool(shared) or (caller.needs_out and "out" not in names)
        if takes_out and problem.gradients:
            raise UsageError("a kernel that writes into `out` has no backward pass to check")
        caller.check_takes("kernel", list(names), **({"out": None} if takes_out else {}))
        return Adapter(
            op=problem.op,
            inputs=list(names.values()),
            upstream=list(self._upstream),
            gradients=problem.gradients,
            scalars=problem.scalars,
            attributes=self.fixture.signature.attributes,
            outputs={dtype: self._all_types(dtype) for dtype in problem.dtypes},
            arrays=problem.arrays,
            device=device,
            takes_out=takes_out,
            declarations=declarations,
        )

    def _upstream_names(self) -> dict[str, int]:
        """Each with the position of its output."""
        if not self.problem.gradients:
            return {}
        outputs = self._survey.outputs
        floats = [position for position, output in enumerate(outputs) if output.dtype.kind == "f"]
        if not floats:
            raise UsageError("`gradients` need an output of a float type")
        wanted = ["grad_out" if len(outputs) == 1 else f"grad_out{position}" for position in floats]
        return dict(zip(id_names(wanted, self.problem.names), floats))

    def _all_types(self, dtype: str) -> list[OutputType]:
        differentiated = (self.problem.operands[position] for position in self.problem.gradients)
        return [*self._types[dtype], *(OutputType(operand.dtype_in(dtype).name) for operand in differentiated)]

    def _signature(self) -> Signature:
        problem = self.problem

        def type_of_output(position: int, dtype: str) -> str:
            return self._types[dtype][position].dtype

        inputs = [Input(operand.name, dtype=operand.dtype, constant=False) for operand in problem.operands]
        inputs += [Input(name, dtype=partial(type_of_output, at)) for name, at in self._upstream.items()]
        attributes: dict[str, Attribute] = {
            name: Choice(texts[0], values=texts) for name, texts in self._choices.items()
        }
        attributes |= {name: Int(minimum=1) for name in problem.hidden_sizes.values()}
        return Signature(problem.op, inputs, attributes, dtypes=problem.dtypes, output=self._outputs, work=self._work)

    def _outputs(self, **given: Any) -> list[Output]:
        problem = self.problem
        sizes = problem.sizes_in(given, given)
        for name, size in sizes.items():
            require(size == 0 or size in self._survey.allowed[name], f"{name} cannot be {size}")
        for name, shape in problem.shapes_at(sizes).items():
            require(given[name] == shape, f"the shape of {name} does not fit {sizes_text(sizes)}")
        shapes = self._survey.look(sizes, given).shapes
        for name, position in self._upstream.items():
            require(given[name] == shapes[position], f"{name} must have the shape of its output")
        shapes = [*shapes, *(given[problem.operands[position].name] for position in problem.gradients)]
        return [Output(shape, kind.dtype) for shape, kind in zip(shapes, self._all_types(given["dtype"]))]

    def _work(self, **given: Any) -> int:
        return self._survey.look(self.problem.sizes_in(given, given), given).elements

    def _reference(self, **given: Any) -> Any:
        problem = self.problem
        names = [operand.name for operand in problem.operands]
        try:
            if not problem.gradients:
                return problem.forward(**given)
            return with_gradients(
                lambda leaves: problem.forward(**given | dict(zip(names, leaves))),
                [given[name] for name in names],
                problem.gradients,
                [given[name] for name in self._upstream],
            )
        except UsageError:
            raise
        except Exception as error:
            advice = "; if it takes only some values, say which in `domains`" * (not problem.gradients)
            raise UsageError(f"the reference failed on generated inputs: {describe(error)}{advice}") from None

    def _columns(self, sizes: Sizes, scalars: Mapping[str, Any]) -> Columns:
        hidden = {attribute: sizes[name] for name, attribute in self.problem.hidden_sizes.items()}
        upstream = {name: self._survey.look(sizes, scalars).shapes[at] for name, at in self._upstream.items()}
        return {
            **self.problem.shapes_at(sizes),
            **upstream,
            **hidden,
            **{name: scalars[name] for name in self._choices},
        }

    def _valid_columns(self, rows: Iterator[tuple[Row, Mapping[str, Any]]]) -> Iterator[Columns]:
        for row, scalars in rows:
            try:
                yield self._columns(row.sizes, scalars) | {"data": row.data}
            except InvalidCase:
                continue

    def _planned(self, d: Draw) -> Iterator[Columns]:
        return self._valid_columns(with_scalars(self._rows.planned, self._choices))

    def _draw(self, d: Draw) -> Columns:
        return self._columns(self._rows.draw(d).sizes, d.attrs(*self._choices))

    def _simpler(self, case: Case) -> Iterator[Columns]:
        """Each name's axes shrink together, the longest first."""
        sizes = self.problem.sizes_in(case.shapes, case.attrs)
        for name in sorted(sizes, key=sizes.__getitem__, reverse=True):
            shorter = {nearest(self._survey.allowed[name], length) for length in shorter_lengths(sizes[name])}
            smaller = (Row({**sizes, name: size}, case.data) for size in sorted(shorter) if size < sizes[name])
            yield from self._valid_columns((row, case.attrs) for row in smaller)

    def _describe(self, case: Case) -> Sequence[str]:
        problem = self.problem
        sizes = sizes_text(problem.sizes_in(case.shapes, case.attrs))
        lines = ["; ".join(filter(None, (sizes and f"sizes {sizes}", describe_pattern(problem, case.pattern))))]
        if problem.made_positive:
            lines.append(f"kept positive, since the reference gives NaN otherwise: {', '.join(problem.made_positive)}")
        if problem.gradients:
            numbered = enumerate((problem.operands[at] for at in problem.gradients), len(self._survey.outputs))
            lines.append("gradients: " + ", ".join(f"output {at} of {item.given_name}" for at, item in numbered))
        return [line for line in lines if line]


def _upstream_values(source: Source) -> Array:
    return bell(source.bits, source.shape)
