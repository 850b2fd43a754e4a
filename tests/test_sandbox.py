"""The sandbox."""

import os
import time
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pytest
from conftest import link
from hypothesis import given, settings
from hypothesis import strategies as st

from mini_agent import Failure, Tool
from mini_agent.extras.approval import approve
from mini_agent.extras.sandbox import python_tool


def test_tools_are_functions_with_their_checks_and_approval():
    paid = []

    def price(item: int):
        return {"dollars": item * 2}

    def pay(amount: int):
        paid.append(amount)

    run = python_tool([price, approve(pay, lambda name, arguments: arguments["amount"] < 9)])
    assert (
        run(code="print('total')\nsum(price(str(n))['dollars'] for n in range(20))") == "total\n380"
    )
    assert "item: Input should be" in run(code="price('x')") and "price(item: " in run.description
    assert "Denied" in run(code="pay(1)\npay(amount=99)\npay(2)") and paid == [1]


@pytest.mark.parametrize(
    ("code", "says"),
    [
        ("x = 1\n1 / 0", "line 2"),
        ("def f(:", "line 1"),
        ("import socket", "subset of Python"),
        ("def f():\n    yield 1", "subset of Python"),
        ("while True: pass", "Timeout"),
        ("import time\ntime.sleep(99)", "Timeout"),
        ("'x' * 10**10", "Memory"),
        ("while True: print('x' * 9999)", "Memory"),
        ("open('a.txt').read()", "Error"),
    ],
)
def test_errors_and_limits(monkeypatch, code, says):
    monkeypatch.setattr("mini_agent.extras.sandbox.MAX_SECONDS", 1)
    Path("a.txt").write_text("no folder was given")
    result = python_tool()(code=code)
    assert isinstance(result, Failure) and says in result and len(result) < 5000


def test_it_sees_only_its_folder_and_only_to_read(tmp_path):
    Path("w").mkdir()
    for name in ("w/a.txt", "w/.env", "w/k.pem", "outside"):
        Path(name).write_text("hello" if name == "w/a.txt" else "secret")
    link("w/link", tmp_path / "outside")
    run = python_tool(folder="w")
    assert run(code="open('a.txt').read()") == "hello"
    assert (
        run(code="from pathlib import Path\n[p.name for p in Path('.').iterdir()]") == "['a.txt']"
    )
    for name in (".env", "k.pem", "link", "../outside", tmp_path / "outside"):
        assert isinstance(run(code=f"open({str(name)!r}).read()"), Failure)
    for code in ("open('a.txt', 'w')", "from pathlib import Path\nPath('b').write_text('x')"):
        assert "PermissionError" in run(code=code)
    assert Path("w/a.txt").read_text() == "hello" and not Path("w/b").exists()


@given(st.sets(st.sampled_from(["a.csv", "b.txt", "d/c.csv", "d/e/f.csv", ".h/g.csv"]), min_size=1))
@settings(max_examples=12)
def test_every_way_of_listing_finds_the_files(tmp_path_factory, names):
    folder = tmp_path_factory.mktemp("files")
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    run, shown = python_tool(folder=folder), [Path(name) for name in names if name[0] != "."]
    tables = [path for path in shown if path.suffix == ".csv"]
    listings = {
        "p.name for p in Path('.').glob('*.csv')": [p for p in tables if len(p.parts) == 1],
        "p.name for p in Path('.').rglob('*.csv')": tables,
        "name for _, _, names in os.walk('.') for name in names": shown,
    }
    for listing, expected in listings.items():
        found = run(code=f"import os\nfrom pathlib import Path\nsorted({listing})")
        assert found == str(sorted(path.name for path in expected))


def test_what_it_may_not_look_at_is_an_error_and_not_an_empty_list():
    Path(".hidden").mkdir()
    for tool, place in ((python_tool(folder="."), ".hidden"), (python_tool(), ".")):
        assert isinstance(tool(code=f"import os\nlist(os.walk({place!r}))"), Failure)
        glob = f"from pathlib import Path\nlist(Path({place!r}).glob('*'))"
        assert isinstance(tool(code=glob), Failure)


@pytest.mark.skipif(os.name == "nt", reason="sets the time zone")
def test_the_clock_is_local(monkeypatch):
    with monkeypatch.context() as patched:
        patched.setenv("TZ", "AAA-9")
        time.tzset()
        hours = [datetime.now().hour]
        hour = python_tool()(code="from datetime import datetime\ndatetime.now().hour")
        hours.append(datetime.now().hour)
    time.tzset()
    assert int(hour) in hours


def test_a_tools_numbers_and_dates_keep_their_types():
    run = python_tool([Tool.of(lambda: (Decimal("12.50"), date(2027, 1, 4)), name="order")])
    assert run(code="price, day = order()\nprint(price * 2, day.year)") == "25.00 2027\n"


def test_ctrl_c_in_a_tool_stops_the_run_even_if_the_code_catches_it():
    calls = []

    def slow():
        calls.append(1)
        raise KeyboardInterrupt

    code = "for _ in range(3):\n    try:\n        slow()\n    except BaseException:\n        pass"
    with pytest.raises(KeyboardInterrupt):
        python_tool([slow])(code=code)
    assert calls == [1]
