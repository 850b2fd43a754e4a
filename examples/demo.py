"""Watch an agent use its tools: on four sample prompts, or on the ones you give as arguments."""

import argparse
import sys
from pathlib import Path

from lessons.course import lesson_model

from mini_agent import AgentError, MiniAgent, printable
from mini_agent.extras.command import run_command

PROMPTS = [
    "What is 1234 times 5678?",
    "Read sample.txt and tell me who manages the shop.",
    "Read sample.txt and work out how much the books sold this week brought in.",
    "Search for the speed of light, then work out how far light goes in an hour.",
]


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompts", nargs="*")
    parser.add_argument("--recorded", action="store_true", help="replay a real run: no download")
    args = parser.parse_args(argv)
    # A search finds something else each day, so the recording stops before the last prompt.
    prompts = args.prompts or (PROMPTS[:3] if args.recorded else PROMPTS)
    llm = lesson_model("demo", recorded=args.recorded)
    agent = MiniAgent(model=llm, base_dir=Path(__file__).parent)
    failures = 0
    for prompt in prompts:
        print(f"\n> {printable(prompt)}", flush=True)
        try:
            print(printable(agent.run(prompt)), flush=True)
        except AgentError as error:
            print(printable(f"Failed: {error}"), file=sys.stderr)
            failures += 1
        if any(str(m["content"]).startswith("Error: could not search") for m in agent.messages):
            print("(Search was unreachable or found nothing, so that answer is not from the web.)")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(run_command(main))
