import pytest

from mini_agent import MiniAgent
from mini_agent.extras.evals import Case, evaluate, mentions
from mini_agent.extras.replay import call, scripted


def test_each_case_gets_a_fresh_agent_and_failures_keep_their_transcripts(capsys):
    shopping = []
    removed = {"content": "Removed <it>.\x1b[2J", "usage": {"total_tokens": 40}}
    model = scripted("391", call("add", item="milk"), "Added.", removed, OSError("down"), "hi")

    def add(item: str):
        shopping.append(item)

    report = evaluate(
        lambda: MiniAgent(model=model, tools=[add]),
        [
            ("17 * 23?", "391"),
            Case(["Add milk.", "Remove it."], lambda answer, agent: not shopping),
            Case("Anyone?", "yes"),
            Case("Hi", lambda _, agent: not agent.tools, lambda agent: agent.tools.clear()),
        ],
    )
    assert (report.passed, report.rate, report.tokens) == (2, 0.5, 40)
    assert report.interval == pytest.approx((0.15, 0.85), abs=0.001)
    text, page = str(report), report._repr_html_()
    assert 'add {"item": "milk"}' in text and "OSError: down" in text and "17 * 23" not in text
    assert "\x1b" not in text and "&lt;it&gt;" in page and "2 of 4 passed" in page
    out, err = capsys.readouterr()
    assert not out and err.endswith("4/4, 2 failed\n")
    with pytest.raises(ValueError, match="at least one"):
        evaluate(MiniAgent, [])


def test_expected_words_are_whole():
    assert all(mentions(text, "1250") for text in ("$1,250.", "1250.00 euros"))
    assert not any(mentions(text, "5") for text in ("15", "5.5", "0.5", "-5", "1/5", "5:30", ".5"))
    assert mentions("In OSLO.", "Oslo") and not mentions("I know", "no")
    assert (
        mentions("$12.50", "12.5") and mentions("答案是391。", "391") and mentions("3-5 days", "5")
    )


def test_an_async_check_is_awaited_and_a_broken_setup_costs_only_its_case():
    async def never(answer, agent):
        return False

    cases = [("a", never), Case("b", "hi", lambda agent: 1 / 0), ("c", "hi")]
    report = evaluate(lambda: MiniAgent(model=scripted("hi")), cases)
    problems = [outcome.problem for outcome in report.outcomes]
    assert problems == ["the check failed", "ZeroDivisionError: division by zero", ""]
