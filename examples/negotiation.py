"""Two agents split $100.

Multi-agent is two copies of the same loop passing text, and a personality is a system prompt.
Everything else here is the referee: plain code that reads each move and keeps the rules.
"""

import argparse
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from mini_agent import MiniAgent
from mini_agent.agent import BadReply, Json, Model, printable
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


@dataclass(frozen=True)
class Move:
    action: str  # OFFER, COUNTER, ACCEPT or REJECT
    keep: int | None = None  # The speaker's share, in a proposal.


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


Player = Callable[[Table, str], str]  # (the table, what was wrong with the last try) -> a reply


# ---- The game ------------------------------------------------------------------------------------


def play(
    seats: list[tuple[str, Player]],
    pot: int = 100,
    turns: int = 8,
    show: Callable[[Turn], object] = lambda turn: None,
) -> Game:
    game, table = Game(), Table(pot, turns)
    for number in range(turns):
        turn = take_turn(*seats[number % 2], table)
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
    problem = ""
    for reasks in range(TRIES):
        said = spoken(player(table, problem))
        move = parse_move(said, table.offered, table.pot)
        if move is None:
            problem = f"Make one clear move that splits ${table.pot}, and say nothing against it."
        elif move.keep is not None and table.turns_left == 1:
            problem = "This is the last turn, so you can only accept or reject."
        elif move.keep is not None and quotes_other_share(said, move.keep, table.pot):
            problem = "You spoke of one share and asked for another."
        else:
            return Turn(name, said, move, reasks)
    return Turn(name, said, None, reasks)


# ---- The players ---------------------------------------------------------------------------------


def agent_player(persona: str, llm: Model, pot: int = 100) -> Player:
    """Make a fresh agent with no tools. Its message list is its memory of the game."""
    system_prompt = f"{persona}\n\n{RULES.format(pot=pot)}"
    agent = MiniAgent(system_prompt, llm, TEMPERATURE, verbose=False, tools=[])
    reminder = persona.splitlines()[0][:200]  # A small model soon forgets who it is.

    def reply(table: Table, problem: str) -> str:
        agent.llm = partial(llm, response_format=move_format(table, second_try=bool(problem)))
        try:
            text = spoken(agent.run(f"{problem}\n{describe(table, reminder)}".strip(), reset=False))
        except BadReply:
            return ""
        try:
            fields = read_json(text)
        except ValueError:  # The server ignored the schema. The referee reads plain text too.
            return text
        move, say = str(fields.get("move")), " ".join(str(fields.get("say", "")).split())
        return f"{official(move, table)}\n{say}"

    return reply


def describe(table: Table, reminder: str = "") -> str:
    news = "You open."
    if table.offered is not None:
        news = f'They say: "{table.heard}"\nThat leaves ${table.offered} for you.'
    ask = "How much do you want?" if table.turns_left > 1 else "Accept, or walk away with $0."
    return f"{news} Turns left: {table.turns_left}.\n{reminder} {ask}"


def move_format(table: Table, second_try: bool) -> Json:
    """Return a schema that lists the moves, so that even a tiny model can only make a legal one.

    A small model mixes up "keep" and "give", but it can say what it wants. It also echoes the pot
    when it means nothing of the kind, so the whole pot is not on the list.
    """
    lowest = 0 if table.offered is None else table.offered + 1
    shares = range(lowest, table.pot, 1 + table.pot // 200) if table.turns_left > 1 else []
    moves = [f"I want ${share}" for share in shares]
    if table.offered is not None:
        moves += [f"I want ${table.offered}, so I accept the deal", "I accept", "I walk away"]
    say = {"pattern": "^[A-Z][A-Za-z,']*( [A-Za-z,'-]+)+[.!]$"} if second_try else {}
    form = closed(move={"type": "string", "enum": moves}, say={"type": "string", **say})
    return {"type": "json_schema", "json_schema": {"name": "move", "schema": form, "strict": True}}


def official(move: str, table: Table) -> str:
    """Put a move from that list into the referee's words: "I want $60" is "OFFER 60 40"."""
    if wanted := re.fullmatch(r"I want \$(\d{1,9})", move):
        word = "OFFER" if table.offered is None else "COUNTER"
        return f"{word} {wanted[1]} {table.pot - int(wanted[1])}"
    if move in ("I accept", f"I want ${table.offered}, so I accept the deal"):
        return "ACCEPT"
    return "REJECT" if move == "I walk away" else move


def human_player(table: Table, problem: str) -> str:
    moves = "OFFER <keep> <give>" if table.offered is None else "ACCEPT or REJECT"
    if table.offered is not None and table.turns_left > 1:
        moves = f"COUNTER <keep> <give>, {moves}"
    try:
        return input(f"{problem} Turns left: {table.turns_left}. Type {moves}.\n> ".lstrip())
    except EOFError:
        return ""


# ---- Reading a move ------------------------------------------------------------------------------
# "I can't accept that" contains "accept", so looking for a word is not enough. A move counts only
# where a sentence plainly makes it. When in doubt we ask again. That beats a wrong deal.

MOVE = re.compile(
    r"\b(?:(?:counter[- ]?)?offer|counter)[: ]+(\d{1,9})(?: *[/,:-] *| +)(\d{1,9})\b"
    r"|\b(accept|reject)\b(?:[: ]+(\d{1,9})[ /]+(\d{1,9})\b)?",
    re.IGNORECASE,
)
LEAD_IN = re.compile(  # What may come before it in the sentence: "So I will", "Final move:".
    r"(?i)(?:^|[,;—]|\w -)\s*(?:(?:so|then|but|and|fine|ok|okay|i|i'll|will|hereby|here|is|my|"
    r"final|opening|move|answer|decision|action|response|alice|bob)\b[: ]*)*$"
)
ENDING = re.compile(  # What may follow it.
    r"(?i)( (your|the|this|that) (offer|proposal|deal))?"
    r"([.!]*$|\s*[,;:(—–-](?!\d)| (because|since|as)\b)"
)
HEDGE = re.compile(
    r"(?i)\?|\b(if|unless|provided|assuming|as long|when|until|or|would|could|might|maybe|"
    r"otherwise|perhaps|next|later|earlier|previously|last time|said|say|example)\b"
)
NOT_MY_WORD = re.compile(  # "I will never, ever, accept." "Come on Bob, accept!"
    r"(?i)(\b(not|never|cannot|refuse|please|come on|you)\b|n't)"
)
SECOND_THOUGHT = re.compile(
    r"(?i)\b(kidding|second thought|scratch that|make that|i meant?|correction|changed my mind)\b"
    r"|\b(actually|wait), |\bonly if\b|\bon (one|the) condition\b"
)


def spoken(text: str) -> str:
    """Remove <think> blocks, closed or not. Neither the referee nor the opponent may read them."""
    text = re.sub(r"(?is)<(think|thinking)>.*?(</\1>|$)", "", text)
    return re.split(r"(?i)</think(?:ing)?>", text)[-1].strip()


def parse_move(text: str, offered_to_me: int | None = None, pot: int = 100) -> Move | None:
    """Return the one move that `text` clearly makes, or None."""
    text = re.sub(r"[*_`$#]", "", spoken(text)).replace("’", "'")
    if len(text) > 20_000:
        return None
    text = re.sub(r"[^\S\n]+", " ", re.sub(r":\s*\n\s*", ": ", text))
    moves: list[Move | None] = []
    for sentence in re.split(r"(?<=[.!?]) |\n", text):
        for found in MOVE.finditer(sentence := sentence.strip()):
            before, after = sentence[: found.start()], sentence[found.end() :]
            # In "I reject your view, but...", the word is only talk. Capitals make it a move.
            talk = found[3] and not found[3].isupper() and after.strip(".!")
            hedged = HEDGE.search(before) or HEDGE.search(after if found[3] else after[:12])
            clause = re.split("[;:—]", before)[-1].rstrip(" ")
            disowned = found[3] and clause.endswith(",") and NOT_MY_WORD.search(clause)
            doubtful = talk or hedged or disowned
            if LEAD_IN.search(before[-80:]) and ENDING.match(after) and not doubtful:
                moves.append(to_move(found, offered_to_me, pot))
            elif moves and found[1] and not hedged and not re.search(r"(?i)\byour\b", before):
                moves.append(to_move(found, offered_to_me, pot))  # It may be a change of mind.
        if moves and SECOND_THOUGHT.search(sentence):
            return None
    move = moves[0] if len(set(moves)) == 1 else None
    return None if move is None or contradicts(text, move, offered_to_me, pot) else move


def to_move(found: re.Match[str], offered_to_me: int | None, pot: int) -> Move | None:
    keep, give, word, accepted, conceded = found.groups()
    if not word:
        action = "OFFER" if offered_to_me is None else "COUNTER"
        return Move(action, int(keep)) if int(keep) + int(give) == pot else None
    if offered_to_me is None:
        return None
    if accepted and (int(accepted), int(conceded)) != (offered_to_me, pot - offered_to_me):
        return None
    return Move(word.upper())


def contradicts(text: str, move: Move, offered_to_me: int | None, pot: int) -> bool:
    """Catch words that say the opposite of the move, as in "COUNTER 40 60, so I keep 60"."""
    if move.action != "ACCEPT" and re.search(r"(?i)\bI (will |'ll )?accept (your|the|this)", text):
        return True
    if move.keep is None:
        wants_more = r"(?i)\b(how about|instead|I (counter|propose))\b"
        refuses = r"(?i)\bI (reject|(cannot|can't|won't|will not|do not|don't) accept)\b"
        return bool(
            re.search(wants_more, text) or (move.action == "ACCEPT" and re.search(refuses, text))
        )
    mine = re.findall(
        r"(?i)\bI(?:'ll| will)? (?:keep|take|get|want|need) (?:at least )?(\d+)|(\d+) for me\b",
        text,
    )
    yours = re.findall(
        r"(?i)\b(?:you(?:'ll| will)? get|give you) (\d+)|(\d+) (?:for|to) you\b", text
    )
    return any(int(a or b) not in (move.keep, offered_to_me) for a, b in mine) or any(
        int(a or b) != pot - move.keep for a, b in yours
    )


def quotes_other_share(text: str, keep: int, pot: int) -> bool:
    shares = {round(100 * keep / pot), round(100 - 100 * keep / pot)}
    return not shares.issuperset(map(int, re.findall(r"\b(\d{1,3})%", text)))


# ---- The command ---------------------------------------------------------------------------------


def show_turn(turn: Turn, pot: int = 100, quiet: bool = False) -> None:
    move = turn.move
    line = move.action if move else f"FORFEIT (no legal move in {TRIES} tries)"
    if move and move.keep is not None:
        line += f", keeps ${move.keep} and gives ${pot - move.keep}"
    again = f" (asked {turn.reasks + 1} times)" if turn.reasks and move else ""
    speech = " ".join(re.sub(r"^[A-Z]+( \d+ \d+)?\n", "", turn.said).split())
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
    outcome = "Deal" if sum(game.payoffs) else "No deal"
    print(f"\n{outcome}: Alice gets ${game.payoffs[0]}, Bob gets ${game.payoffs[1]}.")


if __name__ == "__main__":
    sys.exit(run_command(main))
