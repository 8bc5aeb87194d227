"""Question answering as of a date."""

from __future__ import annotations

import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

if sys.platform == "darwin":
    # torch, FAISS and XGBoost each bring their own OpenMP there, and their worker threads crash
    # one another (pytorch#149201, faiss-wheels#73, xgboost#11500).
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "TRUE")

if TYPE_CHECKING:
    from factspan.data.benchmarks import load_dataset
    from factspan.duration.lifetime import Lifetime
    from factspan.errors import FactspanError
    from factspan.indexes.build import add_snapshot, remove_snapshot
    from factspan.indexes.history import add_history
    from factspan.router.answer import Answer
    from factspan.router.engine import Engine, open
    from factspan.router.standalone import lifetime, lifetimes, rerank, route

__all__ = [
    "Answer",
    "Engine",
    "FactspanError",
    "Lifetime",
    "add_history",
    "add_snapshot",
    "lifetime",
    "lifetimes",
    "load_dataset",
    "open",
    "remove_snapshot",
    "rerank",
    "route",
]

_HOMES = {
    "data.benchmarks": ["load_dataset"],
    "duration.lifetime": ["Lifetime"],
    "errors": ["FactspanError"],
    "indexes.build": ["add_snapshot", "remove_snapshot"],
    "indexes.history": ["add_history"],
    "router.answer": ["Answer"],
    "router.engine": ["Engine", "open"],
    "router.standalone": ["lifetime", "lifetimes", "rerank", "route"],
}


def __getattr__(name: str) -> Any:
    """Import a public name when it is first used, so that `import factspan` loads nothing heavy."""
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"factspan.{module}"), name)
    raise AttributeError(f"module 'factspan' has no attribute {name!r}")
