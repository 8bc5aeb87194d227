from pathlib import Path

import factspan
from fakes import write_rows


def prepare(request):
    clubs = [{"text": f"The chair of club{n} is Person{n}."} for n in range(60)]
    factspan.add_snapshot("my-index", write_rows(Path("clubs.jsonl"), clubs), date="2021-03-01")
    labelled = [
        {"question": f"who is the chair of club{n}", "as_of": "2021-03-01", "answers": [f"Person{n}"]}
        for n in range(60)
    ]
    write_rows(Path("labelled.jsonl"), labelled)
