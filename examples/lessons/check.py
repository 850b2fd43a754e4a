"""Check an exercise: first with scripted replies, which is instant, and then on a real model.

python examples/lessons/check.py 5               your answer, in exercises.py
python examples/lessons/check.py 5 --solution    ours, in solutions.py
"""

import argparse
import importlib
import sys
from functools import cache, partial
from typing import Any

from course import LeftRecording, lesson_model
from course.checks import NotYet, Watched, inputs, part_1, part_2

from mini_agent import Message
from mini_agent.extras.command import run_command


def check(number: int, work: object) -> int:
    """Check one exercise in the module `work`, and return an exit status."""
    model = cache(partial(lesson_model, f"solution_{number:02}"))  # Loaded only if it is reached.

    def llm(messages: list[Message], **options: Any) -> Message:
        return model()(messages, **options)

    try:
        inputs.clear()
        getattr(part_1 if number <= 12 else part_2, f"check_{number}")(Watched(work), llm)
    except NotYet:
        return 1
    except LeftRecording:
        print("Your answer passes every scripted check. The last one needs a real model, as your")
        print("request is not the very one that was recorded. For that, leave out --recorded.")
        return 0
    print(f"Exercise {number} is done.")
    return 0


def main() -> int:
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=layout)
    parser.add_argument("number", type=int, choices=range(1, 22), metavar="NUMBER", help="1 to 21")
    parser.add_argument("--solution", action="store_true", help="check the solution instead")
    parser.add_argument("--recorded", action="store_true", help="replay the solution's real run")
    args = parser.parse_args()
    yours = "12_write_the_loop" if args.number == 12 else "exercises"
    return check(args.number, importlib.import_module("solutions" if args.solution else yours))


if __name__ == "__main__":
    sys.exit(run_command(main))
