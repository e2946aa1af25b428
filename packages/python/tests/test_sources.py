import datetime as dt
import json
import re
import subprocess
import threading
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pandas
import polars
import pytest
import standin
from conftest import commits
from standin import Standin, StandinError
from standin._process import binary

COLUMNS = {
    "zip": ["00123", "04100"],
    "share": [0.1 + 0.2, None],
    "day": [dt.date(2025, 1, 2), None],
    "unit price": [3, 4],
}
ROWS = [
    {"zip": "00123", "share": 0.1 + 0.2, "day": "2025-01-02", "unit price": 3},
    {"zip": "04100", "share": None, "day": None, "unit price": 4},
]


def rows_of(frame):
    return Standin(data={"t": frame}).run("return await api.t();").value.expose()


@pytest.mark.parametrize("kind", [pandas.DataFrame, polars.DataFrame, polars.LazyFrame])
def test_a_frame_is_a_table_whose_values_the_model_does_not_see(kind):
    assert rows_of(kind(COLUMNS)) == ROWS
    assert "00123" not in Standin(data={"t": kind(COLUMNS)}).types()
    assert "00123" in Standin(data={"t": kind(COLUMNS)}, reveal="t.zip").types()


@pytest.mark.filterwarnings("ignore::standin.StandinWarning")
def test_a_frame_with_no_rows_keeps_its_columns():
    for frame in pandas.DataFrame(COLUMNS).head(0), polars.DataFrame(COLUMNS).head(0):
        assert rows_of(frame) == [] and "zip" in Standin(data={"t": frame}).types()


def test_pandas_own_kinds_of_value_and_index_cross():
    when = pandas.to_datetime(["2025-01-02 03:04", None])
    frame = pandas.DataFrame(
        {
            "when": when,
            "month": when.to_period("M"),
            "count": pandas.array([1, None], dtype="Int64"),
            "band": pandas.cut([1, float("nan")], [0, 5]),
            "price": [Decimal("1.10"), Decimal("2.00")],
            "rate": pandas.array([19.99, 0.5], dtype="float32"),
        },
        index=[2024, 2025],
    )
    first = {"when": "2025-01-02T03:04:00", "month": "2025-01", "count": 1, "band": "(0, 5]"}
    rows = [
        {"index": 2024, **first, "price": 1.1, "rate": 19.99},
        {"index": 2025, **dict.fromkeys(first), "price": 2, "rate": 0.5},
    ]
    assert rows_of(frame) == rows and rows_of(frame.head(1)) == rows[:1]
    sums = frame.groupby("count").agg({"rate": ["min", "max"]})
    assert rows_of(sums) == [{"count": 1, "rate_min": 19.99, "rate_max": 19.99}]


def test_a_column_that_no_table_can_hold_is_named_and_not_quoted():
    with pytest.raises(ValueError, match="column odd of t") as failed:
        rows_of(pandas.DataFrame({"odd": [1, "zq"]}))
    assert "zq" not in str(failed.value)
    assert rows_of(polars.DataFrame({"n": [-1]}, schema={"n": polars.Int128})) == [{"n": "-1"}]


@pytest.mark.parametrize("kind", [pandas.DataFrame, polars.DataFrame])
def test_peoples_names_as_columns_are_kept_from_the_model(kind):
    frame = kind({"Alice Smith": [1, 2], "Bob Jones": [3, 4]})
    assert "Alice" not in Standin(data={"t": frame}).types()


def test_a_pivoted_frame_is_refused_since_its_columns_are_data():
    long = pandas.DataFrame({"year": [2025], "customer": ["Ada"], "total": [1]})
    with pytest.raises(ValueError, match="pivot"):
        rows_of(long.pivot(index="year", columns="customer", values="total").reset_index())


@standin.read
def rate(country: str) -> float:
    return {"DE": 2.0}[country]


def test_functions_files_frames_and_a_remote_api_are_one_api():
    class Server(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(self.headers["X-Number"].encode())

    server = HTTPServer(("127.0.0.1", 0), Server)
    threading.Thread(target=server.handle_request, daemon=True).start()
    number = {"200": {"content": {"application/json": {"schema": {"type": "number"}}}}}
    paths = {"/fee": {"get": {"operationId": "fee", "responses": number}}}
    Path("fees.json").write_text(json.dumps({"openapi": "3.0.0", "paths": paths}))
    Path("sales.csv").write_text("country,total\nDE,10\n")
    Path("standin.toml").write_text("this is not read")
    client = Standin(
        [rate],
        data=[Path("sales.csv"), {"extra": polars.DataFrame({"n": [100]})}],
        openapi="fees.json",
        base_url=f"http://127.0.0.1:{server.server_port}",
        header={"X-Number": "5"},
        model=commits(
            """const fee = await api.fee();
            let sum = fee;
            for (const it of await api.sales()) sum += it.total * await api.rate(it.country);
            for (const it of await api.extra()) sum += it.n;
            return sum;"""
        ),
    )
    assert client.ask("Add it all up").value.expose() == 125
    server.server_close()


def test_a_function_and_a_table_cannot_share_a_name():
    with pytest.raises(StandinError, match="rate"):
        Standin([rate], data={"rate": polars.DataFrame({"n": [1]})})


def test_a_wrong_option_is_named_as_python_writes_it():
    with pytest.raises(StandinError, match="did you mean `max_calls`"):
        Standin(max_call=1)
    with pytest.raises(StandinError, match="`max_calls`"):
        Standin(max_calls="many")
    with pytest.raises(StandinError, match="raise `max_calls`"):
        Standin([rate], max_calls=1).run('await api.rate("DE"); await api.rate("DE");')
    with pytest.raises(TypeError, match="dryrun"):
        Standin().run("return 1;", dryrun=True)


def test_the_typed_options_are_the_commands_flags():
    text = subprocess.run([binary(), "ask", "--help"], capture_output=True, text=True).stdout
    sections = text[text.index("Sources:") :]
    flags = {it.replace("-", "_") for it in re.findall(r"^ +--([a-z-]+)", sections, re.MULTILINE)}
    assert flags - set(standin.Options.__optional_keys__) == {"mock", "model"}


def test_a_meaning_is_asked_for_once_and_kept():
    asked = []
    code = 'return (await api.t()).filter((it) => means(it.status, "active")).length;'
    options = {"data": {"t": polars.DataFrame({"status": ["A", "I"]})}, "glossary": "g.toml"}
    client = Standin(on_unmatched=lambda it: asked.append(it) or "A", **options)
    assert client.run(code).value.expose() == Standin(**options).run(code).value.expose() == 1
    assert [(it.term, it.column, it.values) for it in asked] == [("active", "t.status", ["A", "I"])]
    with pytest.warns(standin.StandinWarning):
        assert Standin(data=options["data"]).run(code).unmatched.expose()[0].term == "active"


def test_a_saved_function_runs_in_the_command_and_as_editors_save_it():
    client = Standin(model=commits("return input * 2;"))
    client.write("Double it", input_type=int, output_type=int, examples=[(2, 4)]).save("double.ts")
    done = subprocess.run([binary(), "run", "double.ts", "--input", "4"], capture_output=True)
    assert done.stdout == b"8\n"
    Path("windows.ts").write_text(Path("double.ts").read_text(), "utf-16", newline="\r\n")
    assert Standin().call(client.load("windows.ts"), 21).expose() == 42
    with pytest.raises(StandinError) as failed:
        client.call(client.load("double.ts"), "four")
    assert failed.value.kind == "argument"
    with pytest.raises(StandinError, match=r"load\(\)"):
        client.run("double.ts")
