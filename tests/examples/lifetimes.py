from factspan import profiles
from factspan.data.pack import DataPack
from factspan.training import cloze, duration
from factspan.training.loop import Schedule

PROFILE = "tiny_profile"


def prepare(request):
    """The paper's head is trained for one epoch on a tiny encoder and a little of the data."""
    patch, folder = map(request.getfixturevalue, ["monkeypatch", "data_folder"])
    encoder = request.getfixturevalue(PROFILE).with_name("encoder")
    patch.setattr(DataPack, "path", lambda _, name: folder / name)
    patch.setattr(duration, "PAPER_MODEL", profiles.DurationSpec(model=str(encoder)))
    patch.setattr(cloze, "SCHEDULE", Schedule(1, 1e-2, 1e-2, batch=64))
    for name in ("timeqa", "timepre"):
        read = getattr(cloze, name)
        patch.setattr(cloze, name, lambda *source, read=read: read(*source)[:50])
