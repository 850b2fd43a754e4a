"""Two agents split $100.

Multi-agent is two copies of the same loop passing text, and a personality is a system prompt.
Everything else here is the referee: plain code that keeps the rules. game.py has its pieces.
"""

import sys
from collections.abc import Callable
from functools import cache, partial

from game import TRIES, Game, Player, Table, Turn, game_parser, move_format, read_reply, show_turn
from lessons.course import lesson_model
from moves import Move, belies, parse_move, spoken

from mini_agent import AgentError, BadReply, MiniAgent, Model
from mini_agent.extras.command import run_command
from mini_agent.extras.local import default_model

PERSONAS = {
    "Alice": """You are Alice: fair, calm and principled. You want 50%, and never take under 45%.
You argue with reasons, and threats do not move you.""",
    "Bob": """You are Bob: a greedy, boastful bluffer. You want 70% or 80%, but any deal beats $0.
You invent richer deals that are waiting for you, and threaten to leave, but you never do.""",
}
RULES = """You and one other player are haggling over how to split ${pot}. No deal pays $0 each.
Reply with one line of JSON: {{"move": "...", "say": "..."}}. Your move is "I want $N", "I accept" \
or "I walk away". They see your move, so what you say is only your reason for it: one short \
sentence, in new words, without numbers."""
TEMPERATURE = 0.7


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
        heard = " ".join(turn.said.split()) or f"I want ${turn.move.keep}"
        table = Table(pot, table.turns_left - 1, pot - turn.move.keep, heard)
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
        else:
            move, said = reply
            if belies(said, move, table.offered, table.pot):
                if reasks < TRIES - 1:
                    problem = "Your words went against your move. Make them agree, with no number."
                    continue
                said = ""  # The move stands, and nobody hears the words.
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
        agent.llm = partial(llm, response_format=move_format(table))  # Only legal moves fit it.
        text = agent.run(f"{problem}\n{describe(table, reminder)}".strip(), reset=False)
        return read_reply(spoken(text), table)

    return reply


def describe(table: Table, reminder: str = "") -> str:
    news = "You open."
    if table.offered is not None:
        news = f'They say: "{table.heard}"\nThat leaves ${table.offered} for you.'
    ask = "How much do you want?" if table.turns_left > 1 else "Accept, or walk away with $0."
    return f"{news} Turns left: {table.turns_left}.\n{reminder} {ask}"


def human_player(table: Table, problem: str) -> str:
    moves = "OFFER <keep> <give>" if table.offered is None else "ACCEPT or REJECT"
    if table.offered is not None and table.turns_left > 1:
        moves = f"COUNTER <keep> <give>, {moves}"
    try:
        return input(f"{problem} Turns left: {table.turns_left}. Type {moves}.\n> ".lstrip())
    except EOFError:
        return ""


def main() -> None:
    parser = game_parser(__doc__)
    parser.add_argument("--alice-model", help="a model for this seat only")
    parser.add_argument("--bob-model", help="a model for this seat only")
    parser.add_argument("--human", nargs="?", const="Alice", type=str.title, choices=PERSONAS)
    parser.add_argument("--quiet", action="store_true", help="show only the moves")
    parser.add_argument("--recorded", action="store_true", help="replay a real game: no download")
    args = parser.parse_args()
    both = cache(partial(lesson_model, "negotiation", partial(default_model, args.model)))
    seats: list[tuple[str, Player]] = []
    for name, model in (("Alice", args.alice_model), ("Bob", args.bob_model)):
        if name == args.human:
            seats.append((name, human_player))
        else:
            llm = default_model(model) if model else both()
            seats.append((name, agent_player(PERSONAS[name], llm, args.pot)))
    game = play(seats, args.pot, args.turns, partial(show_turn, pot=args.pot, quiet=args.quiet))
    if game.void:
        raise AgentError(f"The game does not count. {game.void}")
    outcome = "Deal" if sum(game.payoffs) else "No deal"
    print(f"\n{outcome}: Alice gets ${game.payoffs[0]}, Bob gets ${game.payoffs[1]}.")


if __name__ == "__main__":
    sys.exit(run_command(main))
