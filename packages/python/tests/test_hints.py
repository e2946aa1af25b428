from __future__ import annotations

import datetime as dt
import enum
import functools
import random
import sqlite3
import threading
import types
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Annotated, Any, Generic, Literal, NamedTuple, NotRequired, TypedDict, TypeVar
from uuid import UUID

import pydantic
import pytest
import standin
from standin import Standin, StandinError, StandinWarning

T = TypeVar("T")


class Colour(enum.Enum):
    RED = "red"
    BLUE = "blue"


@dataclass
class Node:
    name: str
    children: list[Node] = field(default_factory=list)


@dataclass
class Page(Generic[T]):
    items: list[T]


class Point(NamedTuple):
    x: float
    y: float


class Tag(TypedDict):
    name: str
    note: NotRequired[str]


class Invoice(pydantic.BaseModel):
    due_on: dt.datetime = pydantic.Field(alias="dueOn")
    amount: Decimal
    lines: int = 1
    key: str = "zq-default"

    @pydantic.field_validator("lines")
    @classmethod
    def is_odd(cls, lines):
        if lines % 2 == 0:
            raise ValueError("it must be odd")
        return lines


def echo_of(hint, seen):
    def echo(value):
        seen.append(value)
        return value

    echo.__annotations__ = {"value": hint, "return": hint}
    return standin.read(echo)


def sample(rng, depth=0):
    """A hint, and a value that has it."""
    day = dt.date(2020, 1, 1) + dt.timedelta(days=rng.randrange(3000))
    moment = dt.datetime.combine(day, dt.time(rng.randrange(24), 5, 6, 7000))
    text = "".join(rng.choices('a"\\\n\u2028é😀\0', k=rng.randrange(5)))
    singles = [
        (int, rng.randrange(-(2**53) + 1, 2**53)),
        (float, rng.uniform(-1, 1) * 10 ** rng.randrange(-20, 15)),
        (str, text),
        (bool, rng.random() < 0.5),
        (Decimal, Decimal(rng.randrange(10**25)) / 100),
        (dt.date, day),
        (dt.datetime, rng.choice([moment, moment.replace(tzinfo=dt.UTC)])),
        (dt.time, moment.time()),
        (UUID, UUID(int=rng.getrandbits(128))),
        (Colour, rng.choice(list(Colour))),
        (Literal["a", 2], rng.choice(["a", 2])),
        (Node, Node(text, [Node("leaf")])),
        (Point, Point(1.5, -2.0)),
        (Tag, rng.choice([{"name": text}, {"name": "", "note": text}])),
        (Invoice, Invoice(dueOn=moment, amount=Decimal("0.10"))),
        (Node | Point, Point(0.5, 1.0)),
        (dict[int, Colour], {7: Colour.RED}),
        (set[str], {text}),
    ]
    if depth == 2 or rng.random() < 0.4:
        return rng.choice(singles)
    hint, value = sample(rng, depth + 1)
    return rng.choice(
        [
            (list[hint], [value, value]),
            (tuple[hint, int], (value, 3)),
            (tuple[hint, ...], (value,)),
            (dict[str, hint], {text: value}),
            (hint | None, rng.choice([value, None])),
            (Page[hint], Page([value])),
            (Annotated[hint, "Some words."], value),
        ]
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(6))
def test_a_value_of_any_hint_crosses_both_ways_unchanged(seed):
    rng = random.Random(seed)
    samples = [sample(rng) for _ in range(25)]
    seen = []
    api = [echo_of(hint, seen) for hint, _ in samples]
    for number, function in enumerate(api):
        function.__name__ = f"echo{number}"
    with Standin(api) as client:
        for number, (hint, value) in enumerate(samples):
            given = client.call(f"return await api.echo{number}(input);", value, returns=hint)
            assert seen.pop() == value == given.expose(), hint


def test_the_model_sees_types_and_words_but_no_text_default():
    @standin.read
    def find(
        tag: Tag, limit: Annotated[int, "At most."] = 20, *, like: Invoice | None = None
    ) -> Page[Node]:
        """Finds nodes."""

    types = Standin(find).types()
    assert "find(tag: Tag, limit?: number, like?: Invoice | null): Promise<Page>" in types
    for part in (
        "Finds nodes.",
        "At most.",
        "default 20",
        "note?: string",
        "children: Node[]",
        "dueOn",
    ):
        assert part in types
    assert "zq-default" not in types


@pytest.mark.parametrize(
    ("hints", "words"),
    [
        ({"return": int}, "the parameter value: it has no type hint"),
        ({"value": int}, "its result: it has no type hint"),
        ({"value": bytes, "return": int}, "bytes has no JSON form"),
        ({"value": "Missing", "return": int}, "'Missing' is not defined"),
    ],
)
def test_a_function_that_cannot_be_typed_is_refused_by_name(hints, words):
    function = echo_of(int, [])
    function.__annotations__ = hints
    with pytest.raises(TypeError, match=rf"in echo\(\), .*{words}"):
        Standin([function])


def test_a_function_with_no_mark_is_refused():
    with pytest.raises(TypeError, match="@standin.read"):
        Standin([sample])


def test_a_validator_refuses_an_argument_before_the_function_runs():
    seen = []
    code = 'await api.echo({ dueOn: "2025-01-01T00:00:00", amount: "1", lines: 2 });'
    with pytest.raises(StandinError) as failed:
        Standin([echo_of(Invoice, seen)]).run(code)
    assert failed.value.kind == "argument" and "must be odd" in failed.value.details.expose()
    assert seen == []


def returning(value, hint=Any):
    def give():
        return value

    give.__annotations__ = {"return": hint}
    return Standin(standin.read(give)).run("return await api.give();")


circle = []
circle.append(circle)


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ([{"a": float("nan")}], "NaN or infinite at [0].a"),
        (2**53 + 1, "api.give"),
        (10**30, "too large"),
        (b"x", "bytes"),
        (circle, "a circle"),
        ({1: "a", "1": "b"}, "two keys"),
        ("\ud800", "cannot be read"),
        (standin.Private(1), "expose"),
    ],
    ids=lambda it: it if isinstance(it, str) and it.isascii() else "",
)
def test_a_result_that_json_would_change_is_an_error(value, words):
    with pytest.raises(StandinError) as failed:
        returning(value)
    assert failed.value.kind == "value" and words in failed.value.details.expose()


def test_a_result_that_breaks_its_hint_is_warned_of():
    with pytest.warns(StandinWarning, match="1 warning") as caught:
        run = returning(["7"], list[int])
    assert "breaks its schema" in run.warnings.expose()[0] and caught[0].filename == __file__


def test_methods_run_on_the_thread_that_owns_their_connection():
    class Shop:
        def __init__(self):
            self.db = sqlite3.connect(":memory:")
            self.db.row_factory = sqlite3.Row

        @property
        def trap(self):
            raise AssertionError

        @standin.read
        def tags(self) -> Iterator[Tag]:
            yield from self.db.execute("select 'new' as name")

        @standin.read
        @functools.cache  # noqa: B019
        def rate(self, country: str, /) -> float:
            return 0.2

        @standin.read
        @staticmethod
        def zero() -> int:
            return 0

    code = 'return [await api.tags(), await api.rate("DE"), await api.zero()];'
    assert Standin(Shop()).run(code).value.expose() == [[{"name": "new"}], 0.2, 0]


def test_each_test_has_a_mock_of_its_own():
    class Counter:
        count = 0

        async def echo(self, value):
            self.count += value
            return self.count

    client = Standin([echo_of(int, [])], mock=Counter)
    code = "return [await api.echo(1), await api.echo(1)];"
    assert client.test(code).value == client.test(code).value == [1, 2]


class Priority(enum.IntEnum):
    URGENT = 1
    LOW = 2


class Filter(pydantic.BaseModel):
    priority: Priority = Priority.LOW
    least: Decimal = pydantic.Field(gt=0)


def test_the_model_is_told_what_values_keys_and_defaults_mean():
    @standin.read
    def count(
        colour: Colour | None = Colour.RED, currency: str = "EUR", priority: Priority | None = None
    ) -> dict[Colour, int]: ...

    types = Standin(count).types()
    for part in 'default "red"', "a default applies", "1 is URGENT, 2 is LOW", "blue?: number":
        assert part in types
    assert "EUR" not in types and "RED" not in types
    types = Standin([echo_of(Filter, [])]).types()
    assert "1 is URGENT" in types and "default 2" in types and "above 0" in types


class Public(pydantic.BaseModel):
    name: str
    score: float = 0


class Stored(Public):
    password: str


@dataclass
class StoredNode(Node):
    password: str = "zq"


def test_only_the_declared_fields_of_a_result_cross():
    row = types.SimpleNamespace(name="a", password="zq")
    users = [Stored(name="a", password="zq"), vars(row), row]
    assert returning(users, list[Public]).value.expose() == [{"name": "a", "score": 0}] * 3
    leaf = {"name": "a", "children": []}
    tree = {"k": [Node("root", [StoredNode("a")]), {"x": 1, "y": 2, "password": "zq"}]}
    given = returning(tree, dict[str, list[Point | Node] | None]).value.expose()
    assert given == {"k": [{"name": "root", "children": [leaf]}, {"x": 1, "y": 2}]}
    for wrong in {"name": 1}, Public(name="a", score=float("nan")):
        with pytest.raises(StandinError) as failed:
            returning(wrong, Public)
        assert failed.value.kind == "value"


def test_what_a_partial_has_bound_is_no_parameter():
    def greet(word: str, name: str, *, tenant: str) -> str:
        return f"{word} {name} of {tenant}"

    client = Standin(standin.read(functools.partial(greet, "Hello", tenant="zq")))
    assert "greet(name: string)" in client.types()
    assert client.run('return await api.greet("Ada");').value.expose() == "Hello Ada of zq"


def test_a_field_as_a_default_is_refused():
    def purge(dry: bool = pydantic.Field(default=False)) -> None: ...

    with pytest.raises(TypeError, match="Annotated"):
        Standin(standin.write(purge))


class Loose(pydantic.BaseModel):
    count: int
    more: dict


@pytest.mark.filterwarnings("error")
def test_pydantic_neither_prints_a_value_nor_hides_a_nan():
    assert returning(Loose.model_construct(count="zq", more={})).value.expose()["count"] == "zq"
    with pytest.raises(StandinError):
        returning(Loose(count=1, more={"a": float("nan")}), Loose)


def test_a_mock_that_hangs_holds_up_no_later_test():
    never = threading.Event()
    mock = {"echo": lambda value: value or never.wait()}
    client = Standin([echo_of(int, [])], mock=mock, timeout=1)
    with pytest.raises(StandinError):
        client.test("return await api.echo(0);")
    assert client.test("return await api.echo(1);").value == 1
    never.set()
