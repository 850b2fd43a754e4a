"""Two agents split $100.

Multi-agent is two copies of the same loop passing text, and a personality is a system prompt.
Everything else here is the referee: plain code that keeps the rules.
"""

import argparse
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from moves import Move, parse_move, spoken

from mini_agent import AgentError, BadReply, MiniAgent, Model
from mini_agent.agent import Json, printable
from mini_agent.extras._shared.command import run_command
from mini_agent.extras._shared.schema import closed, read_json
from mini_agent.extras.local import default_model

PERSONAS = {
    "Alice": """You are Alice: fair, calm and principled, and you want 50% of the money.
You argue with reasons, and threats do not move you. In other games, over $100, you said:
{"move": "I want $50", "say": "Neither of us earned this money, so we should share it fairly."}
{"move": "I want $50", "say": "A threat is not an argument, and I am in no hurry."}
{"move": "I want $45", "say": "I will bend a little, because a deal is better for us both."}
{"move": "I accept", "say": "Agreed, and I hope you will be fairer next time."}""",
    "Bob": """You are Bob: a greedy, boastful bluffer, and you want 70% or 80% of the money.
You invent richer deals and pile on the pressure. In other games, over $100, you said:
{"move": "I want $80", "say": "I have three better deals waiting outside, so hurry up."}
{"move": "I want $70", "say": "My jet leaves in a minute, and the money leaves with me."}
{"move": "I want $60", "say": "You are lucky that I am giving you anything at all."}
{"move": "I accept", "say": "Fine, it is a deal, but only because I am bored."}""",
}
RULES = """You and one other player are haggling over how to split ${pot}. No deal pays $0 each.
Reply in JSON with your "move" ("I want $N", "I accept" or "I walk away"), and what you "say" to \
them: one short sentence, in new words, without numbers."""
TRIES = 3
TEMPERATURE = 0.7


@dataclass
class Table:
    """What a player can see on its turn."""

    pot: int
    turns_left: int  # This one included.
    offered: int | None = None  # What accepting would pay.
    heard: str = ""


@dataclass
class Turn:
    name: str
    said: str
    move: Move | None  # None is a forfeit.
    reasks: int


@dataclass
class Game:
    turns: list[Turn] = field(default_factory=list)
    payoffs: tuple[int, int] = (0, 0)
    void: str = ""  # Why it does not count: a provider filtered or cut a player's replies.


# Given the table and what was wrong with its last try, a player returns text, or a move and words.
Player = Callable[[Table, str], str | tuple[Move, str]]


# ---- The game ------------------------------------------------------------------------------------


def play(
    seats: list[tuple[str, Player]],
    pot: int = 100,
    turns: int = 8,
    show: Callable[[Turn], object] = lambda turn: None,
) -> Game:
    game, table = Game(), Table(pot, turns)
    for number in range(turns):
        try:
            turn = take_turn(*seats[number % 2], table)
        except BadReply as error:  # That says nothing about the player, so it is no forfeit.
            game.void = f"{seats[number % 2][0]}: {error}"
            return game
        game.turns.append(turn)
        show(turn)
        if turn.move is None or turn.move.keep is None:
            break
        table = Table(pot, table.turns_left - 1, pot - turn.move.keep, " ".join(turn.said.split()))
    if turn.move == Move("ACCEPT") and table.offered is not None:
        mine, theirs = table.offered, pot - table.offered
        game.payoffs = (theirs, mine) if number % 2 else (mine, theirs)
    return game


def take_turn(name: str, player: Player, table: Table) -> Turn:
    problem, said, lost = "", "", None
    for reasks in range(TRIES):
        try:
            reply = player(table, problem)
        except BadReply as error:
            lost = error
            continue
        if isinstance(reply, str):
            move, said = parse_move(reply, table.offered, table.pot), spoken(reply)
        else:  # The move stands, whatever the words say. Words are for the other player.
            move, said = reply
        if move is None:
            problem = f"Make one clear move that splits ${table.pot}, and say nothing against it."
        elif move.keep is not None and table.turns_left == 1:
            problem = "This is the last turn, so you can only accept or reject."
        else:
            return Turn(name, said, move, reasks)
    if lost:
        raise lost
    return Turn(name, said, None, reasks)


# ---- The players ---------------------------------------------------------------------------------


def agent_player(persona: str, llm: Model, pot: int = 100) -> Player:
    """Make a fresh agent with no tools. Its message list is its memory of the game."""
    system_prompt = f"{persona}\n\n{RULES.format(pot=pot)}"
    agent = MiniAgent(system_prompt, llm, TEMPERATURE, verbose=False, tools=[])
    reminder = persona.splitlines()[0][:200]  # A small model soon forgets who it is.

    def reply(table: Table, problem: str) -> str | tuple[Move, str]:
        moves = legal_moves(table)
        agent.llm = partial(llm, response_format=move_format(list(moves)))
        text = spoken(agent.run(f"{problem}\n{describe(table, reminder)}".strip(), reset=False))
        try:
            fields = read_json(text)
        except ValueError:  # The server ignored the schema. The referee reads plain text too.
            return text
        chosen = str(fields.get("move"))
        move = moves.get(chosen) or off_the_list(chosen, table)
        return (move, " ".join(str(fields.get("say", "")).split())) if move else ""

    return reply


def describe(table: Table, reminder: str = "") -> str:
    news = "You open."
    if table.offered is not None:
        news = f'They say: "{table.heard}"\nThat leaves ${table.offered} for you.'
    ask = "How much do you want?" if table.turns_left > 1 else "Accept, or walk away with $0."
    return f"{news} Turns left: {table.turns_left}.\n{reminder} {ask}"


def legal_moves(table: Table) -> dict[str, Move]:
    """List the moves, in words that a small model keeps apart. It mixes up "keep" and "give".

    It also echoes the pot when it means nothing of the kind, so the whole pot is not on the list.
    """
    action, lowest = ("OFFER", 0) if table.offered is None else ("COUNTER", table.offered + 1)
    shares = range(lowest, table.pot, 1 + table.pot // 200) if table.turns_left > 1 else []
    moves = {f"I want ${share}": Move(action, share) for share in shares}
    if table.offered is not None:
        moves[f"I want ${table.offered}, so I accept the deal"] = Move("ACCEPT")
        moves |= {"I accept": Move("ACCEPT"), "I walk away": Move("REJECT")}
    return moves


def move_format(moves: list[str]) -> Json:
    """Return a schema under which even a tiny model can only make a legal move."""
    form = closed(move={"type": "string", "enum": moves}, say={"type": "string"})
    return {"type": "json_schema", "json_schema": {"name": "move", "schema": form, "strict": True}}


def off_the_list(chosen: str, table: Table) -> Move | None:
    """Read a move from a server that does not enforce the schema."""
    if wanted := re.fullmatch(r"I want \$(\d{1,9})", chosen):
        chosen = f"OFFER {wanted[1]} {table.pot - int(wanted[1])}"
    return parse_move(chosen, table.offered, table.pot)


def human_player(table: Table, problem: str) -> str:
    moves = "OFFER <keep> <give>" if table.offered is None else "ACCEPT or REJECT"
    if table.offered is not None and table.turns_left > 1:
        moves = f"COUNTER <keep> <give>, {moves}"
    try:
        return input(f"{problem} Turns left: {table.turns_left}. Type {moves}.\n> ".lstrip())
    except EOFError:
        return ""


# ---- The command ---------------------------------------------------------------------------------


def show_turn(turn: Turn, pot: int = 100, quiet: bool = False) -> None:
    move = turn.move
    line = move.action if move else f"FORFEIT (no legal move in {TRIES} tries)"
    if move and move.keep is not None:
        line += f", keeps ${move.keep} and gives ${pot - move.keep}"
    again = f" (asked {turn.reasks + 1} times)" if turn.reasks and move else ""
    speech = " ".join(turn.said.split())
    words = f'\n    "{speech}"' if speech and not quiet else ""
    print(printable(f"{turn.name}: {line}{again}{words}"), flush=True)


def at_least_two(text: str) -> int:
    if not 2 <= int(text) < 10**9:
        raise argparse.ArgumentTypeError("must be a whole number from 2 to 999999999")
    return int(text)


def game_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--pot", type=at_least_two, default=100, help="dollars to split")
    parser.add_argument("--turns", type=at_least_two, default=8)
    parser.add_argument("--model", help="default: your provider's, else the local model")
    return parser


def main() -> None:
    parser = game_parser(__doc__)
    parser.add_argument("--alice-model", help="a model for this seat only")
    parser.add_argument("--bob-model", help="a model for this seat only")
    parser.add_argument("--human", nargs="?", const="Alice", type=str.title, choices=PERSONAS)
    parser.add_argument("--quiet", action="store_true", help="show only the moves")
    args = parser.parse_args()
    seats: list[tuple[str, Player]] = []
    for name, model in (("Alice", args.alice_model), ("Bob", args.bob_model)):
        if name == args.human:
            seats.append((name, human_player))
        else:
            llm = default_model(model or args.model)
            seats.append((name, agent_player(PERSONAS[name], llm, args.pot)))
    game = play(seats, args.pot, args.turns, partial(show_turn, pot=args.pot, quiet=args.quiet))
    if game.void:
        raise AgentError(f"The game does not count. {game.void}")
    outcome = "Deal" if sum(game.payoffs) else "No deal"
    print(f"\n{outcome}: Alice gets ${game.payoffs[0]}, Bob gets ${game.payoffs[1]}.")


if __name__ == "__main__":
    sys.exit(run_command(main))
