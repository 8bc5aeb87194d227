from pathlib import Path

from samples import Repository, confluence_export, write_files, zipped


def prepare(request):
    leave = "The number of days of leave that staff get is 25."
    export = confluence_export({"Leave": (leave, "Feb 20, 2021")}, "Jan 01, 2022")
    write_files(Path(), {"handbook/leave.md": leave, "Confluence-space-export.zip": zipped(export)})
    repository = Repository(Path("website"))
    repository.commit("2020-01-01", {"docs/leave.md": leave})
    repository.git("tag", "v1")
