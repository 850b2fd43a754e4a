"""The table and the chart for tournament.py.

A round plays every pairing once, so each persona meets the same opponents in the same seats. Rounds
are independent, but the two payoffs of one game are not, so every interval is taken over rounds.
"""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, variance

from game import Game
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy import stats

from mini_agent import AgentError, Json

ENOUGH_ROUNDS = 10
ROLES = {"Alice": " (fair)", "Bob": " (greedy, bluffs)", "Carl": " (greedy, honest)"}
CHART_MARK = "MiniAgent tournament"  # In the PNG's header, so that we replace only our own.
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
    whole = [games for games in rounds.values() if len(games) == pairings]
    counted = [[record for record in games if not record.game.void] for games in whole]
    everyone = set(records[0].settings["personas"])
    return [games for games in counted if everyone == {n for each in games for n in each.players}]


def payoffs(records: list[Record], name: str) -> list[float]:
    """Return a persona's mean payoff in each round. No deal counts, as $0."""
    return [
        fmean(r.game.payoffs[seat] for r in games for seat in (0, 1) if r.players[seat] == name)
        for games in whole_rounds(records)
    ]


def interval(values: list[float], lowest: float, highest: float) -> tuple[float, float, float]:
    """Return the mean and its 95% interval, which stays between the bounds.

    It is Wilson's interval for a share of the range. That is made for wins and losses, so the
    rounds count as however many of those would spread as little. The spread has a floor, because a
    few like rounds do not prove that every round is alike.
    """
    span, mean = highest - lowest, fmean(values)
    if len(values) < 2:
        return mean, lowest, highest
    share = (mean - lowest) / span
    spread = max(variance(values) / span**2, 1 / len(values) ** 2 / 4)
    trials = len(values) * max(share * (1 - share) / spread, 1)
    t = float(stats.t.ppf(0.975, len(values) - 1))
    margin = t * math.sqrt(trials * share * (1 - share) + t**2 / 4)
    low, high = ((trials * share + t**2 / 2 + each) / (trials + t**2) for each in (-margin, margin))
    return mean, min(lowest + span * max(low, 0), mean), max(lowest + span * min(high, 1), mean)


def dollars(values: list[float], lowest: float, highest: float) -> str:
    amounts = (f"{'-' * (x < 0)}${abs(x):.1f}" for x in interval(values, lowest, highest))
    return "{} ({} to {})".format(*amounts)


def summary(records: list[Record]) -> str:
    setup, rounds = records[0].settings, whole_rounds(records)
    pot = setup["pot"]
    games = [record.game for round_ in rounds for record in round_]
    row = "{:<18}{:>24}{:>8}{:>9}{:>10}".format
    lines = [f"{len(games)} games in {len(rounds)} rounds. Model: {setup['model']}", ""]
    lines.append(row("player", "payoff (95%)", "deals", "re-asks", "forfeits"))
    for name in setup["personas"]:
        seats = [
            r.game for round_ in rounds for r in round_ for player in r.players if player == name
        ]
        turns = [turn for game in games for turn in game.turns if turn.name == name]
        deals = f"{fmean(sum(game.payoffs) > 0 for game in seats):.0%}"
        faults = sum(turn.reasks for turn in turns), sum(not turn.move for turn in turns)
        lines.append(row(name, dollars(payoffs(records, name), 0, pot), deals, *faults))
    edge = [fmean(r.game.payoffs[0] - r.game.payoffs[1] for r in round_) for round_ in rounds]
    transcripts = {tuple(turn.said for turn in game.turns) for game in games}
    lines += [
        "",
        f"Deal rate {fmean(sum(game.payoffs) > 0 for game in games):.0%}. "
        f"Opener's advantage {dollars(edge, -pot, pot)}. "
        f"{fmean(len(game.turns) for game in games):.1f} turns a game. "
        f"{len(transcripts)} distinct transcripts.",
    ]
    return "\n".join(lines)


def verdict(records: list[Record]) -> str:
    control = list(records[0].settings["personas"])[2]  # It comes after Alice and Bob.
    pairs = zip(payoffs(records, "Bob"), payoffs(records, control), strict=True)
    gains = [bluffer - other for bluffer, other in pairs]
    pot = records[0].settings["pot"]
    mean, low, high = interval(gains, -pot, pot)
    if len(gains) < ENOUGH_ROUNDS:
        answer = f"Too few games to conclude: play at least {ENOUGH_ROUNDS} rounds."
    elif low <= 0 <= high:
        answer = "Too few games to conclude: the interval includes 0."
    else:
        answer = "Here it does." if mean > 0 else "Here it costs."
    gain = dollars(gains, -pot, pot)
    return f"Does bluffing pay? Bob's payoff less the control's is {gain}.\n{answer}"


def report(records: list[Record]) -> str:
    setup = records[0].settings
    causes = Counter(record.game.void for record in records if record.game.void)
    void = "\n".join(f"Left out, {count} games: {cause}" for cause, count in causes.items())
    if not whole_rounds(records):
        raise AgentError(f"No round has a game that counts for every player. {void}")
    parts = [summary(records), void, verdict(records) if "Bob" in setup["personas"] else ""]
    parts.append(CONTEXT.format(last="second player" if setup["turns"] % 2 else "opener"))
    return "\n\n".join(filter(None, parts))


def draw_chart(records: list[Record], path: Path) -> None:
    counted = [record for games in whole_rounds(records) for record in games]
    setup = records[0].settings
    figure = Figure(figsize=(11, 4), layout="constrained")
    offers, earnings = figure.subplots(1, 2)
    for index, name in enumerate(setup["personas"]):
        given = defaultdict(list)
        for record in counted:
            for number, turn in enumerate(record.game.turns, 1):
                if turn.name == name and turn.move and turn.move.keep is not None:
                    given[number].append(setup["pot"] - turn.move.keep)
        label, numbers = name.replace("$", r"\$") + ROLES.get(name, ""), sorted(given)
        offers.plot(numbers, [fmean(given[n]) for n in numbers], "o-", label=label)
        mean, low, high = interval(payoffs(records, name), 0, setup["pot"])
        earnings.bar(label, mean, yerr=[[mean - low], [high - mean]], capsize=6, color=f"C{index}")
    offers.set(title="Offers by turn", xlabel="turn", ylabel="mean offer to the other player ($)")
    offers.set_ylim(0, setup["pot"])
    earnings.set_ylim(0, setup["pot"])
    offers.xaxis.set_major_locator(MaxNLocator(integer=True))
    offers.legend()
    earnings.set(title="Payoff by persona, with 95% interval", ylabel="mean payoff ($)")
    figure.suptitle(f"{len(counted)} games. Model: {setup['model']}", parse_math=False)
    figure.savefig(path, dpi=110, metadata={"Software": CHART_MARK})
