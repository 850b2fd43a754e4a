"""Importing a package that a plain install does not bring."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ...agent import AgentError, read_settings


@contextmanager
def needs(group: str) -> Iterator[None]:
    """Turn a failed import of an optional package into what to do about it."""
    read_settings()  # A package such as huggingface_hub reads its variables as it is imported.
    try:
        yield
    except ImportError as error:
        advice = f'In the MiniAgent folder, run: pip install ".[{group}]"'
        if "DLL load failed" in str(error):  # The package is there, but Windows cannot start it.
            advice = "Install Microsoft's Visual C++ Redistributable (x64)."
        elif error.name == "onnxruntime" and sys.version_info >= (3, 15):
            advice = "It has no build for this Python. Use 3.14, or give Memory your own `embed`."
        raise AgentError(f"{str(error).rstrip('.')}. {advice}") from error
