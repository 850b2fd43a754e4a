import asyncio
import decimal
import os
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import ddgs.engines
import pytest
from conftest import link, results
from hypothesis import given
from hypothesis import strategies as st

from mini_agent import MiniAgent, Tool, calculator, read_local_file, web_search
from mini_agent.extras.approval import approve
from mini_agent.extras.conversation import load, save
from mini_agent.extras.replay import call, scripted
from mini_agent.extras.shell import shell_tool
from mini_agent.extras.workspace import Workspace

SUMS = {
    "floor(1000**(1/3))": "10", "64**(1/3) // 1": "4", "ceil(sqrt(2)**2)": "2",
    "2^3*2": "16", " 6 × 7 ÷ 2\n": "21", "-2**2": "-4", "7//2 + 7%2": "4", "0.1+0.2": "0.3",
    "sqrt(16)": "4", "round(pi, 2)": "3.14", "log(e)": "1", "2**64": "18446744073709551616",
    "max(1, 500)": "500", "-0.0": "0", "5 − 2": "3", "0**5": "0",
    "factorial(5)": "120", "299792458 * 3600.0": "1079252848800", "1**99999": "1",
    "$240 - 35% of $240": "156", "15 % of 80": "12", "√16 + √(4 + 5)": "7",
    "floor(log(1000, 10))": "3", "19.99-5-10": "4.99", "1/factorial(200)": "1.26797695348096e-375",
    "7 % -2": "-1", "19.99 - 19.98": "0.01", "ceil(1.1 * 100)": "110", "round(2.675, 2)": "2.68",
    "round(-2.5)": "-3", "floor(1 / 3 * 3)": "1", "1/3": "0.333333333333333", "2**-2": "0.25",
    "0.3 % 0.1": "0", "0.1234567890123456789 * 10": "1.234567890123456789",
    "2024 - 10 - 15": "1999",
    "round(1.0001**36500, 2)": "38.47", "4**0.5": "2", "round(1234, -2)": "1200",
    "gcd(4.0, 6)": "2",
}  # fmt: skip
REFUSED = [
    "9**9**9", "2**2**2**2**2**2", "((9**99)**99)**99",
    "pow(9, 9**9)", "factorial(10**8)",
    "round(5, -10**9)", "0.5**10000", "1e9999", "1e999*10",
    "exp(9999)", "1e-99999999", "1/0", "(-8)**0.5", "1,000", "1,5", "max(1,500)",
    "100 / 50% of 80", "2 ** -50% * 2", "80 * 15%",
    "15% (200)", "15%(200)", "15% 200", "2024-10-15 - 2023-12-10", "10/15/2024 - 12/10/2023",
    "50 % - 10", "100 + 10 % + 5",
    "50% - 10", "5 # 3", "True+1", "'a'*3", "__import__('os')", "(1).real", "1j", "", "5²", "\0",
    "(" * 400 + "1" + ")" * 400, "1+" * 10**6, "round(x=1)", "10**999*10**999", "round()",
]  # fmt: skip


@pytest.mark.parametrize("expression", SUMS)
def test_calculator(expression):
    assert calculator(expression) == SUMS[expression]


@pytest.mark.parametrize("expression", REFUSED, ids=lambda text: ascii(text[:20]))
def test_calculator_refuses(expression):
    assert calculator(expression).startswith("Error:")


@given(st.lists(st.sampled_from([*"0129+-*/%^(), .e", "**", "round(", "factorial(", "pow("])))
def test_calculator_gives_a_number_or_an_error(parts):
    result = calculator("".join(parts))
    assert result.startswith("Error:") or result.lstrip("-")[0].isdigit()


@given(st.integers(), st.integers(), st.integers(0, 9))
def test_calculator_agrees_with_python(a, b, c):
    assert calculator(f"{a} - ({b}) ^ {c} × {a}") == str(a - b**c * a)


MONEY = st.decimals(-(10**9), 10**9, places=4)


@given(MONEY, MONEY, MONEY, st.integers(0, 4))
def test_calculator_agrees_with_decimal(a, b, c, places):
    with decimal.localcontext(prec=60, rounding=decimal.ROUND_HALF_UP):
        assert decimal.Decimal(calculator(f"{a} * {b} - {c} / 8")) == a * b - c / 8
        assert decimal.Decimal(calculator(f"round({a} * {b}, {places})")) == round(a * b, places)


@pytest.fixture
def base(tmp_path):
    (tmp_path / "outside.txt").write_text("secret")
    for name in ("notes.txt", ".env", ".git/config", "prod.env", "a.PEM", "b.key", "id_rsa"):
        (tmp_path / "base" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "base" / name).write_text("hello" if name == "notes.txt" else "secret")
    return tmp_path / "base"


def read(base, name, **more):
    return MiniAgent(base_dir=base).tools["read_local_file"](filepath=name, **more)


@pytest.mark.parametrize(
    "name", [".env", ".git/config", "prod.env", "a.PEM", "b.key", "id_rsa", "../outside.txt"]
)
def test_off_limits_by_any_route(base, name):
    for route in (name, str(base / name)):
        assert "hidden, a key file, or outside" in read(base, route)
    link(base / "link", base / name)
    assert "hidden, a key file, or outside" in read(base, "link")


def test_a_link_named_like_a_secret_is_one(base):
    link(base / "dev.env", base / "notes.txt")
    assert "key file" in read(base, "dev.env")


def test_a_wrapped_reader_is_confined_too(base):
    agent = MiniAgent(tools=[approve(read_local_file, lambda *_: True)], base_dir=base)
    assert agent.tools["read_local_file"](filepath="notes.txt") == "hello"
    assert read_local_file("outside.txt") == "secret"


@pytest.mark.parametrize("data", [b"\xc3\xa9\nb", b"\xef\xbb\xbf\xc3\xa9\r\nb", b"\xc3\xa9\rb"])
def test_boms_and_line_ends(base, data):
    (base / "f").write_bytes(data)
    assert read(base, "f") == "é\nb"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_other_encodings_are_named(base, encoding):
    (base / "f").write_text("café" if encoding == "cp1252" else "cafe", encoding=encoding)
    assert re.search("not UTF-8.*encoding=", read(base, "f"))
    assert read(base, "f", encoding=encoding).startswith("caf")
    assert read(base, "f", encoding="nonsense").startswith("Error:")


@given(st.lists(st.sampled_from([0, 1, 80, 7000, 15_999, 16_000, 40_000]), min_size=1, max_size=8))
def test_the_pages_make_up_the_whole_file(base, lengths):
    text = "\n".join("é" * length for length in lengths) + "."
    (base / "f").write_text(text, encoding="utf-8")
    pages, start = [], 1
    while start:
        page, _, rest = read(base, "f", start_line=start).partition("\n[There is more.")
        pages.append(page)
        start = rest and int(re.search(r"start_line=(\d+)", rest)[1])
    assert "".join(pages) == text and max(map(len, pages)) <= 16_000
    assert max(lengths) >= 16_000 or all(page.endswith("\n") for page in pages[:-1])
    assert "fewer than 99 lines" in read(base, "f", start_line=99)


def test_a_folder_lists_only_what_can_be_read(base):
    (base / "sub").mkdir()
    (base / "sub/a.txt").touch()
    link(base / "out", base.parent)
    assert (read(base, "."), read(base, "sub")) == ("notes.txt\nsub/\n", "sub/a.txt\n")


@pytest.mark.parametrize("name", [r"\\host\share\f", "//host/share/f", r"\??\UNC\host\share"])
def test_a_network_path_is_refused_before_it_is_touched(base, name, monkeypatch):
    reader = MiniAgent(base_dir=base).tools["read_local_file"]
    with monkeypatch.context() as patched:
        patched.setattr("os.path.realpath", lambda *_, **__: pytest.fail("resolved"))
        assert "outside the allowed" in reader(filepath=name)


def lazily():
    yield read_local_file("outside.txt")


async def later():
    yield await asyncio.to_thread(read_local_file, "outside.txt")


@pytest.mark.parametrize("tool", [lazily, later])
def test_no_kind_of_tool_escapes_the_folder(base, tool):
    agent = MiniAgent(model=scripted(call(tool.__name__), "ok"), tools=[tool], base_dir=base)
    agent.run("go")
    assert "Error:" in results(agent)[0] and "secret" not in results(agent)[0]


def test_an_agents_reader_keeps_to_its_folder_and_marks_its_result_from_any_thread(base):
    def in_a_thread(name: str):
        with ThreadPoolExecutor() as pool:
            return pool.submit(agent.tools["read_local_file"], filepath=name).result()

    calls = [call("in_a_thread", name=name) for name in ("../outside.txt", "notes.txt")]
    agent = MiniAgent(model=scripted(*calls, "ok"), base_dir=base)
    agent.add_tool(in_a_thread)
    agent.run("go")
    assert "outside the allowed" in results(agent)[0] and results(agent)[1] == "hello"
    assert agent.messages[-2]["from_file"]


def test_one_agent_at_work_does_not_affect_the_bare_reader_elsewhere(base):
    with ThreadPoolExecutor() as pool:
        elsewhere = Tool.of(lambda: pool.submit(read_local_file, "outside.txt").result(), name="t")
        agent = MiniAgent(model=scripted(call("t"), "ok"), tools=[elsewhere], base_dir=base)
        agent.run("go")
    assert results(agent) == ["secret"]


READ, SEARCH = call("read_local_file", filepath="notes.txt"), call("web_search", query="hello")
BOTH = {"tool_calls": READ["tool_calls"] + SEARCH["tool_calls"]}


@pytest.fixture
def searched(monkeypatch):
    queries = []
    monkeypatch.setattr("mini_agent.agent.search_engines", lambda q, _: queries.append(q) or [])
    return queries


@pytest.mark.parametrize(
    ("replies", "options", "goes_out"),
    [
        ([SEARCH], {}, True),
        ([BOTH], {}, True),  # The query was written before the file was seen.
        ([call("read_local_file", filepath="none"), SEARCH], {}, True),
        ([READ, SEARCH], {}, False),
        ([READ, BOTH], {}, False),
        ([call("peek"), SEARCH], {}, False),
        ([READ, SEARCH], {"ask_before_search": False}, True),
    ],
)
def test_a_file_does_not_leak_through_a_search(base, searched, replies, options, goes_out):
    agent = MiniAgent(model=scripted(*replies, "ok", SEARCH, "ok"), base_dir=base, **options)
    agent.add_tool(lambda: read_local_file("notes.txt"), name="peek")
    agent.run("go")
    assert bool(searched) == goes_out and ("nobody was there" in results(agent)[-1]) != goes_out
    agent.run("A new conversation knows no file.")
    assert len(searched) == goes_out + 1


def test_the_person_sees_the_query_even_in_a_resumed_conversation(
    base, searched, monkeypatch, capsys
):
    (first := MiniAgent(model=scripted(READ, "ok"), base_dir=base)).run("go")
    save(first, "chat.json")
    load(agent := MiniAgent(model=scripted(SEARCH, "ok"), verbose=False), "chat.json")
    monkeypatch.setattr("builtins.input", lambda prompt: "y")
    agent.run("more", reset=False)
    assert searched == ["hello"] and 'web_search {"query":"hello",' in capsys.readouterr().out


@pytest.mark.parametrize("read", [call("search_files", text="hello"), READ])
def test_that_a_result_holds_a_file_is_saved_with_it(base, searched, read):
    (first := MiniAgent(model=scripted(read, "ok"), tools=Workspace(base).tools)).run("go")
    if read is READ:  # As in a conversation that was stored before there was such a field.
        del first.messages[-2]["from_file"]
    save(first, "chat.json")
    load(agent := MiniAgent(model=scripted(SEARCH, "ok")), "chat.json")
    agent.run("more", reset=False)
    assert not searched and "nobody was there" in results(agent)[-1]


def test_each_guard_asks_the_agents_own_person_and_only_once(base, searched):
    asked = []
    edit = call("edit_file", filepath="notes.txt", old="hello", new="bye")
    replies = [READ, SEARCH, edit, call("shell", command="echo hi"), "ok"]
    tools = [*Workspace(base, ask=True).tools, web_search, shell_tool(base)]
    agent = MiniAgent(model=scripted(*replies), tools=map(approve, tools))
    agent.ask_person = lambda name, arguments, preview: not asked.append((name, preview))
    agent.run("go")
    assert [name for name, _ in asked] == ["read_local_file", "web_search", "edit_file", "shell"]
    assert "+bye" in asked[2][1] and searched and results(agent)[-1].startswith("hi")


def test_missing_large_and_odd_files(base):
    assert read(base, "note.txt").endswith("include: notes.txt")
    link(base / "loop", base / "loop")
    if hasattr(os, "mkfifo"):
        os.mkfifo(base / "pipe")
    for name in ("pipe", "loop", "a\0b", "x" * 5000):
        assert read(base, name).startswith("Error:")


def test_search_through_the_real_parser(other, monkeypatch):
    hit = (
        '<div class="body"><h2><a>Title {0}</a></h2><a href="https://example.org/{0}">{1}</a></div>'
    )
    pages = ["".join(hit.format(n, "word " * 999) for n in range(30)), *["<p>nothing</p>"] * 2]

    def serve(handler):
        data = f"<html><body>{pages.pop(0)}</body></html>".encode()
        handler.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(data), data))
        handler.rfile.read(int(handler.headers["Content-Length"] or 0))
        handler.close_connection = True

    other.RequestHandlerClass = type(
        "Page", (other.RequestHandlerClass,), {"do_POST": serve, "do_GET": serve}
    )
    engine = ddgs.engines.ENGINES["text"]["duckduckgo"]
    monkeypatch.setattr(engine, "search_url", other.url)
    monkeypatch.setitem(ddgs.engines.ENGINES, "text", {"duckduckgo": engine})
    monkeypatch.setenv("DDGS_PROXY", other.url.removesuffix("/v1"))
    found = web_search("word", max_results=99)
    assert found.startswith("1. Title") and "\n   https://example.org/" in found
    assert "\n10. " in found and "\n11. " not in found and len(found) < 4000
    assert "either nothing matched, or" in web_search("word")


def test_search_failures(monkeypatch):
    assert web_search(" ").startswith("Error:") and web_search("a", 0).startswith("Error:")
    assert web_search("light").startswith("Error: could not search")
    release = threading.Event()
    monkeypatch.setattr("ddgs.ddgs.DDGS.text", lambda *_, **__: release.wait(5))
    monkeypatch.setattr("mini_agent.agent.SEARCH_SECONDS", 0.01)
    assert "unreachable" in web_search("light")
    release.set()
