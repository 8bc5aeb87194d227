"""Every example of the manual runs: each page from top to bottom, in a folder of its own.

The README has the real models; on the other pages, small ones stand in for the built-in profiles. A page
starts with handbook.jsonl, questions.jsonl and my-index, and a block opened with title="NAME" is saved
under that name. tests/examples/PAGE.py may add:

    prepare(request)   makes further inputs in the current folder
    PROFILE            the fixture that stands in for `base`, if not `fake_profile`
    CANNOT_RUN         {part of a command or Python block: why}; these are parsed and not run
"""

import os
import re
import runpy
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import typer
from serving import in_background

import factspan
from factspan import profiles
from factspan.cli.main import app
from factspan.router import standalone
from factspan.web import server
from fakes import write_rows

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
MANUAL = sorted(ROOT.glob("docs/*.md"))
LEAVE = "How many days of leave do staff get?"
HANDBOOK = [
    {"id": "leave", "title": "Annual leave", "text": "Staff get 25 days of leave a year."},
    {"id": "expenses", "title": "Expenses", "text": "The person who approves expenses is Dana Reed."},
]
# These build environments or take minutes. CI runs `make test` and the installation by themselves.
TOO_LONG = re.compile(r"(make|pip|uv|micromamba|\.ci/\w+|python benchmarks/\S+)( |$)")


def blocks(page):
    """Each fenced block's language, title and text."""
    pattern = r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```'
    return re.findall(pattern, page.read_text(encoding="utf-8"), re.S | re.M)


class Examples:
    def __init__(self, run, monkeypatch, stack):
        self.run, self.monkeypatch, self.stack = run, monkeypatch, stack
        self.printed = ""
        self.ports = {}
        self._listen = server.listen
        monkeypatch.setattr(server, "listen", self._listen_on_a_free_loopback_port)
        monkeypatch.setattr("uvicorn.Server.run", lambda serving, sockets: self._serve(serving, *sockets))

    def _listen_on_a_free_loopback_port(self, address, port):
        listener = self._listen("127.0.0.1", 0)
        self.ports[str(port)] = listener.getsockname()[1]
        return listener

    def _serve(self, serving, listener):
        self.stack.enter_context(in_background(serving, listener.dup()))

    def _local(self, text):
        return re.sub(r"127\.0\.0\.1:(\d+)", lambda m: f"127.0.0.1:{self.ports.get(m[1], m[1])}", text)

    def follow(self, page, cannot_run=()):
        names = {"__name__": "example"}
        for language, title, text in blocks(page):
            if title:
                Path(title).parent.mkdir(parents=True, exist_ok=True)
                Path(title).write_text(text, encoding="utf-8")
            if language == "toml":
                Path(title or "example.toml").write_text(text, encoding="utf-8")
                profiles.load(title or "example.toml")
            elif language == "python":
                code = compile(self._local(text), page.name, "exec")
                if not any(part in text for part in cannot_run):
                    exec(code, names)
            elif language in ("sh", "bash"):
                for line in text.replace("\\\n", " ").splitlines():
                    self.command(line, runs=not any(part in line for part in cannot_run))

    def command(self, line, runs):
        words = [os.path.expandvars(word) for word in shlex.split(line, comments=True)]
        if not words:
            return
        if not runs or TOO_LONG.match(line):
            check_spelling(words)
        elif words[0] == "export":
            name = words[1].partition("=")[0]
            self.monkeypatch.setenv(name, shell(f"{line}\nprintenv {name}"))
        elif words[0] == "factspan":
            status, out, err = self.run(*words[1:])
            assert status == 0, f"{line}\n{err}"
            self.printed += out
        else:
            self.printed += shell(self._local(line))


def shell(line, folder=None):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "no_proxy": "127.0.0.1"}
    done = subprocess.run(["bash", "-ec", line], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
    return done.stdout.strip()


def check_spelling(words):
    """The options, targets or scripts of a command that is not run must still exist."""
    if words[0] == "factspan":
        command, arguments = typer.main.get_command(app), words[1:]
        while hasattr(command, "commands"):
            command = command.commands[arguments.pop(0)]
        command.make_context("factspan", arguments)
    elif words[0] == "make":
        shell(shlex.join(["make", "-n", *words[1:]]), ROOT)
    for word in words:
        assert not word.startswith(("benchmarks/", ".ci/")) or (ROOT / word).exists(), word


@pytest.fixture
def examples(tmp_path, monkeypatch, run):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    write_rows(Path("handbook.jsonl"), HANDBOOK)
    write_rows(Path("questions.jsonl"), [{"question": LEAVE, "as_of": "2021-06-01", "answers": ["25 days"]}])
    with ExitStack() as stack:
        for cached in (standalone._profile, standalone._model):  # they remember what `base` stood for
            cached.cache_clear()
            stack.callback(cached.cache_clear)
        yield Examples(run, monkeypatch, stack)


@pytest.mark.real
def test_the_readme(examples, capsys):
    examples.follow(README)
    assert "Staff get 25 days" in examples.printed + capsys.readouterr().out


@pytest.mark.parametrize("page", [page for page in MANUAL if blocks(page)], ids=lambda page: page.stem)
def test_a_page_of_the_manual(page, examples, request, monkeypatch):
    own = ROOT / "tests" / "examples" / f"{page.stem}.py"
    given = runpy.run_path(str(own)) if own.exists() else {}
    stand_ins = {"base": given.get("PROFILE", "fake_profile"), "paper": "tiny_paper_profile"}
    find = profiles._find

    def find_small(name, folder):
        if name in stand_ins and folder.resolve().is_relative_to(Path.cwd()):
            return request.getfixturevalue(stand_ins[name])
        return find(name, folder)

    monkeypatch.setattr(profiles, "_find", find_small)
    factspan.add_snapshot("my-index", "handbook.jsonl", date="2021-02-20")
    if "prepare" in given:
        given["prepare"](request)
    text = page.read_text(encoding="utf-8")
    assert [part for part in given.get("CANNOT_RUN", ()) if part not in text] == []
    examples.follow(page, given.get("CANNOT_RUN", ()))


@pytest.mark.parametrize("page", [README, *MANUAL], ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if heading:
            headings = re.findall(r"^#+ (.+)", target.read_text(encoding="utf-8").lower(), re.M)
            assert heading in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


def test_the_shipped_weights_fit_their_budget():
    assert 0 < sum(path.stat().st_size for path in ROOT.glob("factspan/weights/*")) < 15_000_000
