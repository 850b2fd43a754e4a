"""The page, in a real browser, with scripted models."""

import os
import re
import subprocess
import sys
import threading
from pathlib import Path

import httpx
import pytest
from conftest import SMOL
from loopback import calling, failure
from pages import Site, Visitor

from mini_agent import MiniAgent, calculator
from mini_agent.extras.approval import approve
from mini_agent.extras.conversation import load
from mini_agent.extras.replay import call, scripted


@pytest.fixture
def site(browser):
    with Site(browser) as site:
        yield site


def test_step_edit_look_at_the_request_download_and_open(site, server):
    server.play(calling("calculator", expression="1/0"), calling("calculator", expression="17*23"))
    server.otherwise = lambda request: f"It is {request['messages'][-1]['content']}."
    visitor = site.serve(lambda: MiniAgent(tools=[calculator])).visit()
    visitor.say("17 * 23?", "Step")
    for rows in (3, 4):
        visitor.waits_for_rows(rows)
        assert len(server.requests) == 1
        visitor.press("Step")
    visitor.waits_for_rows(5)
    visitor.sees(re.compile(r"\d s · 15 tokens\s*errorError: division by zero"))
    visitor.press("Run")
    visitor.waits_for_rows(7)
    visitor.edit(5, "391", "5")
    visitor.sees("It is 5.")
    visitor.sees("edited by you")
    visitor.sees("already done is not undone", "#inside")
    visitor.rows.nth(2).get_by_role("button").click()
    visitor.sees('"model": "test-model"', "#inside")
    with visitor.page.expect_download() as download:
        visitor.press("Download")
    download.value.save_as("chat.json")
    load(agent := MiniAgent(), "chat.json")
    assert [message["content"] for message in agent.messages[-2:]] == ["5", "It is 5."]

    second = site.visit()
    assert second.rows.count() == 1
    Path("bad.json").write_text("[]")
    second.page.locator("input[type=file]").set_input_files("bad.json")
    second.sees("not a MiniAgent conversation", "#status")
    second.page.locator("input[type=file]").set_input_files("chat.json")
    second.waits_for_rows(7)
    second.sees("calculator (failed), calculator")


def test_stop_and_a_failing_model_lose_nothing_and_hold_up_nobody(site, server):
    release = threading.Event()
    server.play(
        lambda request: release.wait(60) and "late", "for two", failure(400, "Broken"), "ok"
    )
    one, two = site.serve(MiniAgent).visit(), site.visit()
    one.say("from one")
    one.sees("working1 s", "#status")
    two.say("from two")
    two.sees("for two")
    one.press("Stop")
    one.sees("Stopped", "#status")
    release.set()
    one.press("Run")
    one.sees("Broken", "#status")
    one.press("Run")
    one.waits_for_rows(3)
    assert "two" not in one.page.inner_text("#talk") and "one" not in str(
        server.requests[1]["messages"]
    )
    assert server.requests[-1]["messages"][1:] == [{"role": "user", "content": "from one"}]


def test_text_stays_text_and_nothing_is_fetched(site, other):
    image = f"{other.url}/leak.png"
    text = f'$60 and $40 ${{6*7}} {{{{value}}}} **b** ![a]({image}) <img src="{image}">'
    script = scripted(call("echo", text=text) | {"content": text}, text, RuntimeError(text))

    def echo(text: str):
        return text

    visitor = site.serve(lambda: MiniAgent(model=script, tools=[approve(echo)])).visit()
    visitor.say(text)
    visitor.press("Allow")
    visitor.waits_for_rows(5)
    assert visitor.page.inner_text("#talk").count(text) == 4
    visitor.say("Again.")
    visitor.sees(text, "#status")
    assert not any("leak" in url for url in site.asked)


def test_only_its_own_page_is_served(site, other):
    Path("notes.txt").write_text("private")
    url = site.serve(MiniAgent).url
    get = httpx.Client(base_url=url, trust_env=False).get
    assert url.startswith("http://127.0.0.1:") and get("/").status_code == 200
    for path in (f"gradio_api/file={Path('notes.txt').resolve()}", "gradio_api/file/notes.txt"):
        assert get(path).status_code == 403
    assert "private" not in get("notes.txt").text
    assert get("config", headers={"Host": "rebound.example"}).status_code == 403
    other.pages["/"] = "Another site."
    (page := site.tab()).goto(other.url.removesuffix("v1"))
    with page.expect_response(lambda response: "join" in response.url) as joined:
        page.evaluate(
            f"fetch('{url}gradio_api/queue/join', {{method: 'POST', mode: 'no-cors'}}); 0"
        )
    assert joined.value.status == 403
    assert get("/").headers["Content-Security-Policy"].endswith("frame-ancestors 'self'")


def test_with_a_password_it_answers_to_any_name_but_asks_for_it(site):
    url = site.serve(MiniAgent, auth=("class", "secret")).url
    client = httpx.Client(base_url=url, headers={"Host": "teacher.example"}, trust_env=False)
    assert client.get("config").status_code == 401
    (page := site.tab()).goto(url)
    page.get_by_label("username").fill("class")
    page.get_by_label("password").fill("secret")
    page.keyboard.press("Enter")
    assert Visitor(page).rows.count() == 1


def test_the_coding_agent_asks_its_own_visitor(site, server):
    Path("a.py").write_text("x = 1\n")
    edit = calling("edit_file", filepath="a.py", old="1", new="2")
    server.play(edit, edit, "Done.")
    command = [sys.executable, "-u", "-c", "from mini_agent.cli import main; main()"]
    env = os.environ | {"BROWSER": "true"}
    process = subprocess.Popen([*command, "--code", "--web"], stdout=subprocess.PIPE, env=env)
    site.enter_context(process)
    site.callback(process.kill)
    site.url = process.stdout.readline().decode().split()[-1]
    one, two = site.visit(), site.visit()
    one.say("Edit it.")
    one.question(re.compile(r"^1\. edit_file.*-x = 1\n\+x = 2", re.DOTALL))
    assert not two.button("Allow").is_visible()
    one.press("Refuse")
    one.question(re.compile(r"^2\."))
    assert Path("a.py").read_text() == "x = 1\n"
    one.press("Allow")
    one.sees("Done.")
    assert Path("a.py").read_text() == "x = 2\n"


@pytest.mark.slow
def test_two_visitors_take_turns_on_the_local_model_which_believes_an_edit(site):
    site.serve(lambda: MiniAgent(model=f"local:{SMOL}", tools=[calculator]))
    one, two = site.visit(), site.visit()
    one.say("What is 17 * 23?")
    two.say("What is 12 * 12?")
    for visitor, product in ((one, "391"), (two, "144")):
        visitor.sees(re.compile(f"{product}.*{product}.*tools run"), timeout=600_000)
    one.edit(3, "391", "5")
    one.sees(re.compile("edited by you.*tools run"), timeout=600_000)
    assert "391" not in one.page.inner_text("#talk") and "391" not in two.page.inner_text("#talk")
