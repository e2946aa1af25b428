"""The wrapper around real data."""

from typing import Generic, NoReturn, TypeVar

T_co = TypeVar("T_co", covariant=True)


class Private(Generic[T_co]):
    """Real data. It prints as `Private(..)`, so it reaches no log or prompt by accident."""

    __slots__ = ("_value",)

    def __init__(self, value: T_co) -> None:
        self._value = value

    def expose(self) -> T_co:
        """The value itself."""
        return self._value

    def __repr__(self) -> str:
        return "Private(..)"

    # Python's own answers to these two would be wrong, and nobody would notice.
    def __bool__(self) -> NoReturn:
        raise TypeError("a Private is neither true nor false; call .expose() first")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Private):
            raise TypeError("a Private cannot be compared with a value; call .expose() first")
        return bool(self._value == other._value)
