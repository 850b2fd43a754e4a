"""Save a conversation as one HTML page that needs no network, drawn as a notebook draws it."""

from pathlib import Path

from ...agent import MiniAgent
from ..files import has_content, reading, write_atomically

PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>MiniAgent run</title>
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<body style="font:15px/1.5 system-ui,sans-serif;max-width:55em;margin:2em auto;padding:0 1em">
<h1>MiniAgent run</h1>{}</body></html>"""


def save_page(agent: MiniAgent, path: str | Path) -> None:
    check_page(path)
    write_atomically(path, PAGE.format(agent._repr_html_()))


def check_page(path: str | Path) -> None:
    """Refuse to replace a file that is not one of our pages."""
    if has_content(path):
        with reading(path) as text:
            if "<title>MiniAgent run</title>" not in text:
                raise ValueError("it is not a MiniAgent page")
