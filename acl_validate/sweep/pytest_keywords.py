"""What pytest's -k can select a case by: its id, its shapes in either order, its label and its row's description."""

from collections.abc import Iterator

import pytest

from acl_validate.core.case import Case
from acl_validate.core.shapes import TensorShape
from acl_validate.fixtures.suite.descriptions import stock_descriptions
from acl_validate.sweep.pytest_items import CasesItem

# Ids and descriptions hold three characters that are syntax errors to -k. The expression and the keywords both get
# stand-ins for them, so `-k x=2x3` works as it is typed.
_STAND_INS = str.maketrans("=,~", ":/\\")


def add_keywords(item: pytest.Item) -> None:
    for case in _cases_of(item):
        item.extra_keyword_matches.update(word.translate(_STAND_INS) for word in _keywords(case) if word)
        item.config.option.keyword = item.config.option.keyword.translate(_STAND_INS)


def _cases_of(item: pytest.Item) -> list[Case]:
    if isinstance(item, CasesItem):
        return [item.owner.cases(item.batch)[item.row][1]]
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    return [value for value in parameters if isinstance(value, Case)]


def _keywords(case: Case) -> Iterator[str]:
    yield from (case.id, case.label)
    yield from [case.description] if case.description else stock_descriptions(case)
    for name, shape in case.shapes.items():
        yield f"{name}={TensorShape(*reversed(shape))}:"
