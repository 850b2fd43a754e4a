"""Importing a package that a plain install does not bring."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...agent import AgentError, read_settings


@contextmanager
def needs(group: str) -> Iterator[None]:
    """Turn a failed import of an optional package into the command that installs it."""
    read_settings()  # A package such as huggingface_hub reads its variables as it is imported.
    try:
        yield
    except ImportError as error:
        command = f'pip install ".[{group}]"'
        raise AgentError(f"{error}. In the MiniAgent folder, run: {command}") from error
