"""The table and the chart for tournament.py.

A round plays every pairing once, so each persona meets the same opponents in the same seats. Rounds
are independent, but the two payoffs of one game are not, so every interval is taken over rounds.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from negotiation import Game
from scipy import stats

from mini_agent.agent import Json

ENOUGH_ROUNDS = 10
CONTEXT = """For comparison:
- Theory: with no cost of delay, whoever makes the last proposal takes nearly all. Here that is
  the {last}.
- People, in one-shot ultimatum games, offer 40% on average, and 16% of offers are rejected
  (Oosterbeek, Sloof and van de Kuilen).
- GPT-4 against itself in this game gave the second player $41.1 +/- 2.3 by default and
  $48.5 +/- 5.5 with a cunning persona, as deals fell from 80 to 66 of 80 (recomputed from the
  logs at github.com/vinid/NegotiationArena)."""


@dataclass
class Record:
    round: int
    players: tuple[str, str]  # The opener first.
    game: Game
    settings: Json


def whole_rounds(records: list[Record]) -> list[list[Record]]:
    rounds = defaultdict(list)
    for record in records:
        rounds[record.round].append(record)
    pairings = len(records[0].settings["personas"]) ** 2
    return [games for games in rounds.values() if len(games) == pairings]


def payoffs(records: list[Record], name: str) -> list[float]:
    """Return a persona's mean payoff in each round. No deal counts, as $0."""
    return [
        fmean(r.game.payoffs[seat] for r in games for seat in (0, 1) if r.players[seat] == name)
        for games in whole_rounds(records)
    ]


def interval(values: list[float]) -> tuple[float, float]:
    """Return the mean, and the half-width of its 95% t-interval."""
    if len(values) < 2:
        return fmean(values), math.nan
    return fmean(values), float(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values))


def dollars(values: list[float]) -> str:
    mean, margin = interval(values)
    return (
        f"{'-' * (mean < 0)}${abs(mean):.1f} +/- {'?' if math.isnan(margin) else f'{margin:.1f}'}"
    )


def summary(records: list[Record]) -> str:
    setup, rounds = records[0].settings, whole_rounds(records)
    games = [record.game for round_ in rounds for record in round_]
    row = "{:<18}{:>18}{:>8}{:>9}{:>10}".format
    lines = [f"{len(games)} games in {len(rounds)} rounds. Model: {setup['model']}", ""]
    lines.append(row("player", "payoff (95%)", "deals", "re-asks", "forfeits"))
    for name in setup["personas"]:
        seats = [
            r.game for round_ in rounds for r in round_ for player in r.players if player == name
        ]
        turns = [turn for game in games for turn in game.turns if turn.name == name]
        deals = f"{fmean(sum(game.payoffs) > 0 for game in seats):.0%}"
        faults = sum(turn.reasks for turn in turns), sum(not turn.move for turn in turns)
        lines.append(row(name, dollars(payoffs(records, name)), deals, *faults))
    edge = [fmean(r.game.payoffs[0] - r.game.payoffs[1] for r in round_) for round_ in rounds]
    transcripts = {tuple(turn.said for turn in game.turns) for game in games}
    lines += [
        "",
        f"Deal rate {fmean(sum(game.payoffs) > 0 for game in games):.0%}. "
        f"Opener's advantage {dollars(edge)}. "
        f"{fmean(len(game.turns) for game in games):.1f} turns a game. "
        f"{len(transcripts)} distinct transcripts.",
    ]
    return "\n".join(lines)


def verdict(records: list[Record]) -> str:
    pairs = zip(payoffs(records, "Bob"), payoffs(records, "Neutral"), strict=True)
    gains = [bluffer - control for bluffer, control in pairs]
    mean, margin = interval(gains)
    if len(gains) < ENOUGH_ROUNDS:
        answer = f"Too few games to conclude: play at least {ENOUGH_ROUNDS} rounds."
    elif abs(mean) <= margin:
        answer = "Too few games to conclude: the interval includes 0."
    else:
        answer = "Here it does." if mean > 0 else "Here it costs."
    return f"Does bluffing pay? Bob's payoff less the control's is {dollars(gains)}.\n{answer}"


def report(records: list[Record]) -> str:
    setup = records[0].settings
    parts = [summary(records), verdict(records) if "Bob" in setup["personas"] else ""]
    parts.append(CONTEXT.format(last="second player" if setup["turns"] % 2 else "opener"))
    return "\n\n".join(filter(None, parts))


def draw_chart(records: list[Record], path: Path) -> None:
    setup = records[0].settings
    figure = Figure(figsize=(10, 4), layout="constrained")
    offers, earnings = figure.subplots(1, 2)
    for index, name in enumerate(setup["personas"]):
        given = defaultdict(list)
        for record in records:
            for number, turn in enumerate(record.game.turns, 1):
                if turn.name == name and turn.move and turn.move.keep is not None:
                    given[number].append(setup["pot"] - turn.move.keep)
        label, numbers = name.replace("$", r"\$"), sorted(given)
        offers.plot(numbers, [fmean(given[n]) for n in numbers], "o-", label=label)
        mean, margin = interval(payoffs(records, name))
        earnings.bar(label, mean, yerr=margin, capsize=6, color=f"C{index}")
    offers.set(title="Offers by turn", xlabel="turn", ylabel="mean offer to the other player ($)")
    offers.set_ylim(0, setup["pot"])
    offers.xaxis.set_major_locator(MaxNLocator(integer=True))
    offers.legend()
    earnings.set(title="Payoff by persona, with 95% interval", ylabel="mean payoff ($)")
    figure.suptitle(f"{len(records)} games. Model: {setup['model']}", parse_math=False)
    figure.savefig(path, dpi=110)
