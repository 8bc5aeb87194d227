"""The manual's Python examples run, with the real models."""

import re
from pathlib import Path

import pytest

from factspan import profiles
from fakes import write_rows

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.S)


@pytest.mark.real
def test_python_examples(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("handbook.jsonl").write_text(blocks(ROOT / "docs/usage.md", "json")[0])
    write_rows(Path("questions.jsonl"), [{"question": "Who wrote Emma?", "answers": ["Jane Austen"]}])
    for page in PAGES:
        for example in blocks(page, "python"):
            exec(example, {})
    printed = capsys.readouterr().out
    assert "Staff get 25 days" in printed
    assert "Boris Johnson is prime minister." in printed


def test_the_example_profile_loads(tmp_path):
    (tmp_path / "p.toml").write_text(blocks(ROOT / "docs/profiles.md", "toml")[0])
    assert profiles.load(tmp_path / "p.toml").router.abstain == 0.7


def test_the_shipped_weights_fit_their_budget():
    assert 0 < sum(path.stat().st_size for path in ROOT.glob("factspan/weights/*")) < 15_000_000
