"""FAISS comes in packages for the CPU and the GPU, of which only one may be installed."""

from importlib.metadata import distributions

from factspan.errors import FactspanError

_PACKAGES = ("faiss-cpu", "faiss-gpu", "faiss-gpu-cuvs", "faiss-gpu-cu11", "faiss-gpu-cu12")


def require_one_faiss() -> None:
    """They install the same files and declare no conflict, so two of them make one broken package."""
    found = [name for name in _PACKAGES if any(distributions(name=name))]
    if len(found) > 1:
        raise FactspanError(
            f"{' and '.join(found)} are installed over one another; run `pip uninstall -y {' '.join(found)}` "
            f"and then `pip install {found[-1]}` (or faiss-cpu, for a machine without a card)."
        )
