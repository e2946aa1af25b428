"""The API of the other examples."""

from dataclasses import dataclass

import standin


@dataclass
class Order:
    customer: str
    total: float


@standin.read
def orders(year: int) -> list[Order]:
    """The orders of a year."""
    return [Order("Ada", 42.0), Order("Grace", 17.5)] if year == 2025 else []
