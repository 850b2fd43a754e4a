"""Watch an agent use its tools: on four sample prompts, or on the ones you give as arguments."""

import sys
from pathlib import Path

from mini_agent import AgentError, MiniAgent, printable
from mini_agent.extras.command import run_command
from mini_agent.extras.local import default_model

PROMPTS = [
    "What is 1234 times 5678?",
    "Read sample.txt and tell me who manages the shop.",
    "Read sample.txt and work out how much the books sold this week brought in.",
    "Search for the speed of light, then work out how far light goes in an hour.",
]


def main(prompts: list[str]) -> int:
    agent = MiniAgent(model=default_model(), base_dir=Path(__file__).parent)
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
    sys.exit(run_command(lambda: main(sys.argv[1:] or PROMPTS)))
