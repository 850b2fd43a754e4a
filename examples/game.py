"""The pieces of negotiation.py's game: the table, the legal moves, the flags and the display."""

import argparse
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from moves import Move, parse_move

from mini_agent import Json, printable
from mini_agent.extras.typed import read_json

TRIES = 3  # To make a legal move.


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


def move_format(table: Table) -> Json:
    """Return a schema under which even a tiny model can only make a legal move."""
    moves = {"type": "string", "enum": list(legal_moves(table))}
    form: Json = {"type": "object", "properties": {"move": moves, "say": {"type": "string"}}}
    form |= {"required": ["move", "say"], "additionalProperties": False}
    return {"type": "json_schema", "json_schema": {"name": "move", "schema": form, "strict": True}}


def read_reply(text: str, table: Table) -> str | tuple[Move, str]:
    """Return the move and the words in an agent's JSON."""
    try:
        fields = read_json(text)
    except ValueError:  # The server ignored the schema. The referee reads plain text too.
        return text
    chosen = str(fields.get("move"))
    move = legal_moves(table).get(chosen) or off_the_list(chosen, table)
    return (move, " ".join(str(fields.get("say", "")).split())) if move else ""


def off_the_list(chosen: str, table: Table) -> Move | None:
    """Read a move from a server that does not enforce the schema."""
    if wanted := re.fullmatch(r"I want \$(\d{1,9})", chosen):
        chosen = f"OFFER {wanted[1]} {table.pot - int(wanted[1])}"
    return parse_move(chosen, table.offered, table.pot)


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
