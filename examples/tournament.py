"""Does bluffing pay? Play every persona against every other, and itself, in both seats.

Each game is logged as it ends. Run the same command again to resume, or with more --rounds to
narrow the intervals.
"""

import json
import random
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from itertools import product
from pathlib import Path

import negotiation
import pydantic
from game import Player, Table, game_parser
from negotiation import agent_player, describe, play

from mini_agent import AgentError, Json, hide_keys, printable
from mini_agent.extras.command import run_command
from mini_agent.extras.files import has_content, reading, write_atomically
from mini_agent.extras.local import default_model, default_name, describe_model, is_local
from mini_agent.extras.lock import only_writer

try:
    from tournament_report import CHART_MARK, Record, draw_chart, report, summary
    from tqdm import tqdm
except ImportError as error:
    sys.exit(f'{error}. In the MiniAgent folder, run: pip install ".[lab]"')

# The control wants as much as Bob does, so that bluffing is the one difference between them.
HONEST = """You are Carl: greedy, blunt and honest. You want 70% or 80%, but any deal beats $0.
You say only what is true, invent nothing, and never threaten to leave."""
PERSONAS = {**negotiation.PERSONAS, "Carl": HONEST}
RULE_BASED = {"Even (rule)": (0.5, 0.5), "Greedy (rule)": (0.9, 0.7), "Yielding (rule)": (0.7, 0.3)}
LINE_START = '{"format": "mini-agent game", "version": 1,'
MAX_PERSONA_CHARS = 10_000

Match = tuple[int, str, str]  # (round, opener, responder)


def rule_player(name: str, seed: str, turns: int) -> Player:
    """No model: concede steadily from a first demand to a last one, give or take 5% of the pot."""
    (first, last), chance = RULE_BASED[name], random.Random(seed)

    def reply(table: Table, problem: str) -> str:
        share = last + (first - last) * table.turns_left / turns + chance.uniform(-0.05, 0.05)
        demand = round(table.pot * share)
        if table.offered is not None and table.offered >= demand:
            return "ACCEPT"
        return "REJECT" if table.turns_left == 1 else f"OFFER {demand} {table.pot - demand}"

    return reply


def play_match(match: Match, seat: Callable[[str, str], Player], setup: Json) -> Record:
    number, *names = match
    seats = [(name, seat(name, f"{match}{index}")) for index, name in enumerate(names)]
    game = play(seats, setup["pot"], setup["turns"])
    return Record(round=number, players=(names[0], names[1]), game=game, settings=setup)


def run(
    matches: list[Match], play_one: Callable[[Match], Record], setup: Json, log: Path, jobs: int
) -> list[Record]:
    """Play the matches that are not in the log yet, and return the whole log."""
    done = {(record.round, *record.players) for record in read_log(log, setup)}
    todo, writing = [match for match in matches if match not in done], threading.Lock()

    def play_and_log(match: Match) -> None:
        line = f"{LINE_START} {json.dumps(asdict(play_one(match)))[1:]}\n"
        with writing, log.open("a", encoding="utf-8") as file:
            file.write(hide_keys(line))

    pool = ThreadPoolExecutor(jobs)
    try:
        games = as_completed([pool.submit(play_and_log, match) for match in todo])
        for game in tqdm(games, total=len(todo), unit="game"):
            game.result()
    finally:
        pool.shutdown(cancel_futures=True)  # Games under way are finished and logged.
    return read_log(log, setup)


def read_log(log: Path, setup: Json) -> list[Record]:
    if not has_content(log):
        return []
    with reading(log) as text:
        *lines, tail = text.split("\n")
        with suppress(ValueError):
            json.loads(tail)  # It is whole, so an editor took its line end.
            lines, tail = [*lines, tail], ""
        lines = [line for line in lines if line.strip()]
        starts = [line[: len(LINE_START)] for line in [*lines, tail.strip()]]
        if not all(map(LINE_START.startswith, starts)):
            raise ValueError("it is not a MiniAgent game log of version 1")
        records = list(map(pydantic.TypeAdapter(Record).validate_json, lines))
        for record in records:
            if changed := [key for key in setup if record.settings.get(key) != setup[key]]:
                raise ValueError(f"its games had other {', '.join(changed)}; choose another --log")
    if not text.endswith("\n"):  # A kill in mid-write leaves half a line. That game is replayed.
        write_atomically(log, "".join(f"{line}\n" for line in lines))
    return records


def read_persona(path: Path) -> str:
    with reading(path) as text:
        if not 0 < len(text.strip()) <= MAX_PERSONA_CHARS or "\0" in text:
            raise ValueError(f"a persona is 1 to {MAX_PERSONA_CHARS:,} characters of UTF-8 text")
        return text.strip()


def publish(records: list[Record], log: Path) -> None:
    if not records:
        raise AgentError(f"{log} has no games.")
    print(printable(report(records)))
    chart = log.with_suffix(".png") if log.suffix == ".jsonl" else Path(f"{log}.png")
    if has_content(chart) and CHART_MARK.encode() not in chart.read_bytes()[:1000]:
        raise AgentError(f"{chart} is not one of our charts, so it is left as it is. Move it.")
    draw_chart(records, chart)
    print(f"\nGames: {log}. Chart: {chart}.")


def main() -> None:
    parser = game_parser(__doc__)
    add = parser.add_argument
    add("--rounds", type=int, default=10, help="how often each pairing is played")
    add("--persona", type=Path, action="append", default=[], help="a text file with your own")
    add("--baseline", action="store_true", help="play only the rule-based players: no model")
    add("--jobs", type=int, help="games at once; default 4, or 1 on the local model")
    add("--log", type=Path, help="default tournament.jsonl; the chart goes beside it")
    add("--redraw", action="store_true", help="report on the log as it is, and play nothing")
    args = parser.parse_args()
    log = args.log or Path("tournament.baseline.jsonl" if args.baseline else "tournament.jsonl")
    if min(args.rounds, args.jobs or 1) < 1 or log.suffix == ".png":
        parser.error("--rounds and --jobs must be 1 or more, and --log cannot be a .png")
    if args.redraw:
        return publish(read_log(log, {}), log)
    personas = dict(PERSONAS)
    for path in args.persona:
        if path.stem in personas:
            parser.error(f"there is already a persona named {path.stem}; rename the file")
        personas[path.stem] = read_persona(path)

    rules: Json = {
        "pot": args.pot,
        "turns": args.turns,
        "model": "none (rule-based)",
        "personas": list(RULE_BASED),
    }
    rule_seat = partial(rule_player, turns=args.turns)
    setup, play_one, jobs = rules, partial(play_match, seat=rule_seat, setup=rules), 1
    if not args.baseline:
        llm = default_model(args.model)
        name = default_name(args.model)
        model, jobs = describe_model(name), 1 if is_local(name) else 4
        tables = [Table(args.pot, 2), Table(args.pot, 2, 1), Table(args.pot, 1, 1)]
        prompts = [negotiation.RULES, *map(describe, tables)]
        setup = rules | {
            "model": model,
            "personas": personas,
            "prompts": prompts,
            "temperature": negotiation.TEMPERATURE,
        }
        play_one = partial(
            play_match,
            seat=lambda name, _: agent_player(personas[name], llm, args.pot),
            setup=setup,
        )

    names = list(setup["personas"])
    matches = list(product(range(args.rounds), names, names))
    with only_writer(log):
        records = run(matches, play_one, setup, log, args.jobs or jobs)
    publish(records, log)
    if not args.baseline:
        matches = list(product(range(30), RULE_BASED, RULE_BASED))
        baseline = [play_match(match, rule_seat, rules) for match in matches]
        print(f"\nBaseline. {summary(baseline)}")


if __name__ == "__main__":
    sys.exit(run_command(main))
