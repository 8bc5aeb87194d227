import bz2
from pathlib import Path

from dumps import dump, page

CANNOT_RUN = {"hf:wikimedia/wikipedia": "it needs the hub"}


def prepare(request):
    request.getfixturevalue("monkeypatch").setattr("factspan.indexes.estimate._TRIAL_SECONDS", 0.05)
    years = range(2005, 2020)
    person = "{{Infobox person|birth_date=1960}}Jan Berg is a footballer."
    pages = [
        page("Ashby", ("2015-01-01", "The mayor of Ashby is Ann Old.")),
        page("Jan Berg", *((f"{year}-01-01", person) for year in years)),
    ]
    Path("history.xml.bz2").write_bytes(bz2.compress(dump(pages)))
