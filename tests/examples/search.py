from importlib.util import find_spec

CANNOT_RUN = {
    "pytest tests/backends": "needs a checkout, and is part of this test run",
    "export JAVA_HOME": "Java is wherever this machine has it",
}
if not find_spec("pyserini"):
    CANNOT_RUN["--backend hybrid"] = "factspan[pyserini] is not installed"
