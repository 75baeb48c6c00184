"""How large a user's cases and files may be."""

from dataclasses import dataclass, fields

from acl_validate.core.errors import UsageError


@dataclass(frozen=True)
class Limits:
    """The defaults admit the largest layers of VGG-19: 103 million weights, and 2 billion multiply-adds."""

    max_elements: int = 2**28  # in a case's inputs and outputs together
    max_work: int = 10**11  # operations in a case
    max_file_bytes: int = 2**26  # of a text file; and of a model, if it is changed
    max_depth: int = 32  # of lists and tables in a JSON or TOML file

    def __post_init__(self) -> None:
        for field in fields(self):
            if not (value := getattr(self, field.name)) >= 1:
                raise UsageError(f"{_flag(field.name)} must be at least 1, not {value}")

    def check(self, name: str, found: int, problem: str) -> None:
        """Refuse `found` if it is over the limit of that name."""
        if found > (limit := getattr(self, name)):
            raise UsageError(f"{problem}, over the limit of {limit:,}; raise it with {_flag(name)}")


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


DEFAULT_LIMITS = Limits()
