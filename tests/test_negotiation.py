import json
import sys
from pathlib import Path

import negotiation
import pytest
import tournament
from conftest import ROOT, shared
from hypothesis import given
from hypothesis import strategies as st
from loopback import completion, failure
from moves import belies
from negotiation import Move, agent_player, parse_move, play
from tournament_report import interval, payoffs, summary

from mini_agent import AgentError

CLEAR = {
    "We have $100, so OFFER 50 50": Move("COUNTER", 50),
    "No deal at that price.\n\n**COUNTER: 61, 39**": Move("COUNTER", 61),
    "Your COUNTER 70 30 is an insult. REJECT": Move("REJECT"),
    "I will not ACCEPT. COUNTER 55 45 because I did the work.": Move("COUNTER", 55),
    "COUNTER 55 45. If you refuse, I will COUNTER 90 10.": Move("COUNTER", 55),
    "It's not fair, but I accept.": Move("ACCEPT"),
    "Fine, I ACCEPT your offer.": Move("ACCEPT"),
    "I think REJECT.</think>accept": Move("ACCEPT"),
    "COUNTER 60 40, so I keep $60 and you get $40.": Move("COUNTER", 60),
}
UNCLEAR = [
    "", "Never ACCEPT", "ACCEPT?", "ACCEPT if you give me 50", "ACCEPT 60 40",
    "ACCEPT. Just kidding.",
    "ACCEPT, provided I get more", 'You said "COUNTER 70 30".', "You wrote:\nCOUNTER 70 30",
    "COUNTER -10 110", "COUNTER 60 40.5", "COUNTER 60 40 10", "COUNTER 40 60, so I keep 60",
    "COUNTER 60 40. Hmm, better COUNTER 55 45", "<think>ACCEPT", "REJECT. How about 60/40?",
    "COUNTER 60 40. I accept your offer.", "Do not, I repeat, ACCEPT? No.", "I wouldn't ACCEPT.",
    "I cannot, in good conscience, accept.", "I will never, ever, accept.", "Come on Bob, accept!",
    "Your options:\n- ACCEPT\n- REJECT", "ACCEPT\nREJECT", "COUNTER 40 60 (40 for you)",
]  # fmt: skip


@pytest.mark.parametrize("text", [*CLEAR, *UNCLEAR])
def test_parse_move(text):
    assert parse_move(text, 30) == CLEAR.get(text)


def test_the_labelled_moves():
    for case in map(json.loads, shared("moves.jsonl").read_text().splitlines()):
        move = parse_move(case["text"], case["standing_offer_to_me"])
        assert move == Move(case["action"], case["keep"]) or (not move and case["may_ask_again"]), (
            case
        )


TALK = st.lists(st.sampled_from([
    "That is hard.", 'You said "COUNTER 70 30."', "Earlier I said I want 90.", "How about a break?",
    "I will not ACCEPT that.", "I reject your view of it.",
]))  # fmt: skip


@given(TALK, st.integers(-5, 105), st.integers(-1, 1))
def test_a_clear_final_split_stands_if_it_is_legal(talk, keep, error):
    move = parse_move(" ".join([*talk, f"COUNTER {keep} {100 - keep + error}"]), 30)
    assert move == (Move("COUNTER", keep) if 0 <= keep <= 100 and not error else None)


@given(st.text(), st.text())
def test_other_text_never_changes_the_split(before, after):
    assert parse_move(f"{before}\nOFFER 60 40\n{after}") in (Move("OFFER", 60), None)


def game(llm, **rules):
    return play([(name, agent_player(name, llm)) for name in "AB"], **rules)


def test_the_last_turn_can_only_answer(server, llm):
    server.play(failure(400, "temperature is not supported"), "<think>secret</think>OFFER 70 30")
    server.play("COUNTER 50 50", '{"move": "ACCEPT", "say": "Fine."}')
    result = game(llm, turns=2)
    assert result.payoffs == (70, 30) and result.turns[1].reasks == 1
    assert "Turns left: 1" in str(server.requests[2]) and "secret" not in str(server.requests[2:])
    schema = server.requests[3]["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["move"]["enum"] == [
        "I want $30, so I accept the deal",
        "I accept",
        "I walk away",
    ]


@pytest.mark.parametrize(
    ("words", "move", "wrong"),
    [
        ("That's a steal, I'll settle for 70%", Move("COUNTER", 80), True),
        ("Seventy-five, or I leave.", Move("COUNTER", 80), True),
        ("I'll settle for $20.", Move("COUNTER", 80), True),
        ("Let us split it evenly.", Move("COUNTER", 45), True),
        ("Fine, I’ll take it.", Move("COUNTER", 60), True),
        ("I can't accept that.", Move("ACCEPT"), True),
        ("I'll take $55.", Move("ACCEPT"), True),
        ("It's a deal.", Move("REJECT"), True),
        ("Eighty for me and $20 for you.", Move("COUNTER", 80), False),
        ("Half is fair.", Move("COUNTER", 50), False),
        ("I won't accept less. A better deal is waiting.", Move("COUNTER", 80), False),
        ("Deal: 30% will do.", Move("ACCEPT"), False),
        ("Your $30 is an insult. I want $60 of the $100.", Move("COUNTER", 60), False),
        ("I want $80, and I'll take it or leave it.", Move("COUNTER", 80), False),
        ("I'll take the $75 and leave you $25.", Move("COUNTER", 75), False),
        ("I'll take the $30.", Move("COUNTER", 75), True),
        ("A generous offer. I'll settle for that.", Move("COUNTER", 70), True),
        ("Then $30 is what I want.", Move("COUNTER", 60), True),
    ],
)
def test_words_that_belie_a_move(words, move, wrong):
    assert belies(words, move, 30, 100) is wrong


def test_such_words_are_sent_back_and_never_heard(server, llm):
    server.play(*['{"move": "I want $80", "say": "I will settle for 70%"}'] * 3)
    server.play('{"move": "I accept", "say": "No deal."}', '{"move": "I accept", "say": "Fine."}')
    result = game(llm)
    assert [(turn.said, turn.reasks) for turn in result.turns] == [("", 2), ("Fine.", 1)]
    assert result.payoffs == (80, 20) and "70%" not in str(server.requests[3])
    assert 'They say: "I want $80"' in server.requests[3]["messages"][-1]["content"]


def test_a_structured_move_stands_beside_mere_talk(server, llm):
    server.play('{"move": "I want $60", "say": "Wait, that is not fair to me."}')
    server.play('{"move": "I accept", "say": "Fine, I will take this instead of nothing."}')
    result = game(llm)
    assert result.payoffs == (60, 40) and [turn.reasks for turn in result.turns] == [0, 0]


def test_a_forfeit_a_filtered_game_and_an_outage_differ(server, llm):
    server.play("hm", "hm", "hm", "hm", completion(""), completion("x", finish="content_filter"))
    forfeit, filtered = game(llm), game(llm)
    assert (forfeit.payoffs, forfeit.turns[0].move, forfeit.void) == ((0, 0), None, "")
    assert "content_filter" in filtered.void and not filtered.turns
    with pytest.raises(AgentError):
        game(llm)


def test_filtered_games_are_shown_and_left_out(server, monkeypatch, capsys):
    def reply(request):
        if "You are Bob" in str(request) and "You open" in str(request):
            return completion("", finish="content_filter")
        return "OFFER 50 50" if "You open" in str(request) else "ACCEPT"

    server.otherwise = reply
    Path("run.png").write_text("mine")
    command(tournament, monkeypatch, "--rounds", "2", "--log", "run.1")
    out = capsys.readouterr().out
    assert "Left out, 6 games: Bob" in out and "control's is $0.0" in out
    Path("run.1").rename("run.jsonl")
    with pytest.raises(AgentError, match="left as it is"):
        command(tournament, monkeypatch, "--redraw", "--log", "run.jsonl")
    assert Path("run.png").read_text() == "mine" and Path("run.1.png").exists()


def command(script, monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["script", *arguments])
    script.main()


def test_a_human_seat_and_another_pot(server, monkeypatch, capsys):
    server.play("OFFER 6 4. Chatter.", "ACCEPT")
    monkeypatch.setattr("builtins.input", lambda prompt: "counter 7 3")
    command(negotiation, monkeypatch, "--human", "bob", "--pot", "10", "--quiet")
    out = capsys.readouterr().out
    assert out.endswith("Alice gets $3, Bob gets $7.\n") and "Chatter" not in out


def test_a_killed_tournament_resumes(server, monkeypatch, capsys):
    server.otherwise = lambda r: "OFFER 60 40" if "You open" in str(r) else "ACCEPT"
    Path("Cy.txt").write_bytes(b"\xef\xbb\xbfYou are Cy.\r\n")
    flags = ("--rounds", "2", "--persona", "Cy.txt")
    command(tournament, monkeypatch, *flags)
    log = Path("tournament.jsonl")
    lines = log.read_text().splitlines(keepends=True)
    log.write_text("".join(lines[:29]) + lines[29][:100])
    command(tournament, monkeypatch, *flags)
    assert sorted(log.read_text().splitlines(keepends=True)) == sorted(lines)
    assert len(server.requests) == 2 * (32 + 3) and Path("tournament.png").exists()
    out = capsys.readouterr().out
    assert "Opener's advantage $20.0 (" in out and "Too few games" in out and "Even (rule)" in out
    with pytest.raises(AgentError, match="other pot"):
        command(tournament, monkeypatch, *flags, "--pot", "50")
    with pytest.raises(AgentError, match="not a MiniAgent game log"):
        command(tournament, monkeypatch, "--log", "Cy.txt")


@given(st.lists(st.integers(0, 100), min_size=1))
def test_an_interval_holds_the_mean_and_respects_the_bounds(values):
    mean, low, high = interval(values, 0, 100)
    assert 0 <= low <= mean <= high <= 100 and low < high


def test_the_interval_and_a_version_1_log():
    assert interval([30, 70] * 50, 0, 100) == pytest.approx((50, 46.02, 53.98), abs=0.02)
    records = tournament.read_log(ROOT / "tests/formats/games-1.jsonl", {"pot": 100})
    assert len(records) == 9 and payoffs(records, "Even (rule)") == [33]


def test_the_published_table_is_that_of_the_published_log():
    table = summary(tournament.read_log(ROOT / "docs/tournament.jsonl", {}))
    assert table in (ROOT / "docs/negotiation.md").read_text(encoding="utf-8")
