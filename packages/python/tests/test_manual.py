import re
import subprocess
import sys

import pytest
from conftest import ROOT


def run(*arguments):
    command = [sys.executable, "-W", "error::UserWarning", *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def examples_of(page):
    return "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))


def test_the_readme_example_runs(sent):
    assert run("-c", examples_of("README.md")) == "91000\n"
    assert sent() and "91000" not in "".join(sent())


def test_the_manual_examples_run(sent):
    assert "api.refund(1)" in run("-c", examples_of("docs/python.md"))


@pytest.mark.parametrize("name", ["openai_loop.py", "anthropic_loop.py"])
def test_an_agent_loop_runs(sent, name):
    assert run(ROOT / "packages/python/examples" / name, "some-model") == "Ada\n"
    assert len(sent()) == 2 and "17.5" not in "".join(sent())
