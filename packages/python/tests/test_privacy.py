import asyncio
import sys
import traceback
import types

import anthropic
import openai
import pytest
import standin
from conftest import commits
from standin import Standin, StandinError

SECRET = "zq-planted-secret"


@standin.read
def secrets(token: str = f"{SECRET}-default") -> list[str]:
    return [f"{SECRET}-result"]


@standin.read
async def refuses() -> int:
    raise standin.ApiError("no", f"{SECRET}-refusal")


@standin.read
def breaks() -> int:
    raise ValueError(f"{SECRET}-exception")


API = [secrets, refuses, breaks]
MODELS = {
    "the engine's own": lambda: None,
    "chat": lambda: standin.from_openai(openai.OpenAI(), "m"),
    "responses": lambda: standin.from_openai(openai.AsyncOpenAI(), "m", api="responses"),
    "anthropic": lambda: standin.from_anthropic(anthropic.Anthropic(), "m"),
}


@pytest.mark.parametrize("model", MODELS)
def test_no_planted_secret_is_in_any_request_to_the_model(sent, model):
    talk = Standin(API, model=MODELS[model](), repair=1).conversation()
    answer = talk.say("Look at everything")
    assert answer.value.expose() == [f"{SECRET}-result"]
    assert f"{SECRET}-refusal" in answer.logs.expose()[1]
    with pytest.raises(StandinError) as failed:
        talk.say("Look until it fails")
    assert f"{SECRET}-exception" in failed.value.details.expose()
    talk.say("Look at everything")
    assert len(sent()) == 8
    assert SECRET not in "".join(sent()) + str(talk.history)


def test_shared_results_do_reach_the_model(sent):
    talk = Standin(API, share_results=True).conversation()
    talk.say("Look at everything")
    talk.say("Look at everything")
    assert f"{SECRET}-result" in sent()[-1]


def test_nothing_real_is_printed_until_it_is_exposed(capfd):
    client = Standin(API)
    run = client.run("const it = await api.secrets(); console.log(it); return it;")
    with pytest.raises(StandinError) as failed:
        client.run("await api.breaks();")
    error = failed.value
    shown = [run, vars(run), f"{run.value}", error, vars(error), traceback.format_exception(error)]
    assert SECRET not in f"{shown}{capfd.readouterr()}"
    assert (error.kind, error.line) == ("api", 1)
    assert isinstance(error.cause.expose(), ValueError)


def test_a_private_value_cannot_be_mistaken_for_its_content():
    with pytest.raises(TypeError, match="expose"):
        bool(standin.Private(False))
    with pytest.raises(TypeError, match="expose"):
        assert standin.Private(1) == 1


def test_the_tools_of_an_agent_loop_call_nothing_real():
    tools = Standin(API).tools("Look")
    said = [
        tools.call(name, '{"code": "return await api.secrets();"}') for name in ("test", "commit")
    ]
    assert tools.script and SECRET not in f"{said}{tools.instructions}"
    assert [it["name"] for it in tools.for_anthropic()] == ["check", "test", "commit"]
    assert "nothing" in tools.call("check", {"code": "return api.nothing();"})


class Vault:
    @standin.read
    def names(self) -> list[str]:
        return [SECRET]

    @standin.read
    def keys(self) -> list[str]:
        return [SECRET]


def test_a_mock_does_not_inherit_real_methods():
    class Pretend(Vault):
        def names(self):
            return ["made up"]

    class Logged(Vault):
        def keys(self):
            return super().keys()

    vault = Vault()
    for api in vault, Logged(), [standin.read(vault.names), standin.read(vault.keys)]:
        value = (
            Standin(api, mock=Pretend).test("return [await api.names(), await api.keys()];").value
        )
        assert value[0] == ["made up"] and SECRET not in value[1]
        with pytest.raises(TypeError, match="no method of its own"):
            Standin(api, mock=Vault)


def test_the_real_api_is_refused_as_its_own_mock():
    vault = Vault()
    for mock in Vault, lambda: vault, {"names": vault.keys}, vault, vault.keys:
        with pytest.raises(TypeError):
            Standin(vault, mock=mock)


def test_a_notebook_shows_a_table_in_which_text_stays_text(monkeypatch):
    monkeypatch.setitem(sys.modules, "IPython", types.ModuleType("IPython"))
    code = 'return Array.from({ length: 150 }, (_, n) => ({ n, "<i>": "<script>" }));'
    html = Standin().run(code)._repr_html_()
    assert "<th>n</th><th>&lt;i&gt;</th>" in html and "<td>99</td><td>&lt;script&gt;</td>" in html
    assert "first 100 of 150 rows" in html and "<td>100</td>" not in html


def test_a_failure_of_the_models_client_is_the_cause_of_the_error():
    async def model(messages):
        await asyncio.sleep(0)
        raise ConnectionError("no route")

    with pytest.raises(StandinError, match="no route") as failed:
        Standin(API, model=model).ask("Anything")
    assert failed.value.kind == "model" and isinstance(failed.value.__cause__, ConnectionError)


def test_personal_text_is_hidden_from_the_users_own_client():
    seen = []

    def model(messages):
        seen.append(messages)
        return commits("return (await api.secrets()).length;")(messages)

    Standin(API, model=model, hide="Okonkwo").ask("Count for Okonkwo, ada@example.com")
    assert "Okonkwo" not in str(seen) and "ada@" not in str(seen) and "Count for" in str(seen)
