"""Save a conversation as one HTML page that needs no network, drawn as a notebook draws it."""

from pathlib import Path

from ...agent import MiniAgent
from ..files import has_content, reading, write_atomically


def save_page(agent: MiniAgent, path: str | Path) -> None:
    check_page(path)
    frame = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    write_atomically(path, frame.format(agent._repr_html_()))


def check_page(path: str | Path) -> None:
    """Refuse to replace a file that is not one of our pages."""
    if has_content(path):
        with reading(path) as text:
            if "<title>MiniAgent run</title>" not in text:
                raise ValueError("it is not a MiniAgent page")
