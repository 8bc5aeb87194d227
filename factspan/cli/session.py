"""The interactive prompt."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING

from factspan import dates
from factspan.cli import display
from factspan.errors import FactspanError

if TYPE_CHECKING:
    from factspan.router.answer import Answer
    from factspan.router.engine import Engine

HELP = """Type a question, or:
  :date DATE   move the clock (:date alone shows it)
  :why         the route, the candidates and the passage behind the last answer
  :history     the questions so far; the arrow keys bring them back
  :quit        leave, as Ctrl-D does"""


@dataclass
class Session:
    engine: Engine
    as_of: date
    sentence: bool
    json: bool

    def __post_init__(self) -> None:
        self._asked: list[str] = []
        self._last: Answer | None = None

    def show(self, answer: Answer, *, with_question: bool = False) -> None:
        self._last = answer
        if self.json:
            display.print_json(answer.to_dict())
        elif with_question:
            print(f"[{answer.as_of}] {answer.question}\n{display.summary(answer)}\n", flush=True)
        else:
            print(display.summary(answer), flush=True)

    def run(self) -> None:
        for line in self._lines():
            if line.lower() in (":quit", ":q", ":exit"):
                return
            try:
                if line.startswith(":"):
                    print(self._command(line), file=sys.stderr if self.json else sys.stdout, flush=True)
                elif line:
                    answer = self.engine.ask(line, self.as_of, sentence=self.sentence)
                    self._asked.append(f"[{self.as_of}] {answer.question}  ->  {answer.answer}")
                    self.show(answer)
            except FactspanError as error:
                print(f"Error: {error}", file=sys.stderr)

    def _command(self, line: str) -> str:
        name, _, argument = line.partition(" ")
        match name.lower():
            case ":date":
                self.as_of = dates.clock(argument.strip() or self.as_of)
                return f"Answering as of {self.as_of}."
            case ":why":
                return display.why(self._last) if self._last else "Ask a question first."
            case ":history":
                return "\n".join(self._asked) or "Nothing has been asked yet."
            case _:
                return HELP

    def _lines(self) -> Iterator[str]:
        if not sys.stdin.isatty():
            yield from (line.strip() for line in sys.stdin)
            return
        from prompt_toolkit import PromptSession
        from prompt_toolkit.output import create_output

        print(HELP, file=sys.stderr)
        # The history is kept in memory only: questions to a private index do not belong on disk.
        prompt: PromptSession[str] = PromptSession(output=create_output(sys.stderr))
        while True:
            try:
                yield prompt.prompt(f"[{self.as_of}] ").strip()
            except KeyboardInterrupt:
                continue
            except EOFError:
                return
