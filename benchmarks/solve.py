"""Score a model on tool tasks, at temperature 0.

python solve.py local:HuggingFaceTB/SmolLM3-3B    any name that MiniAgent takes
python solve.py NAME --part subset --peer         smolagents, on the same local model
"""

import argparse
import os
import subprocess

from harness import HERE, python_for
from tasks import PARTS, score

from mini_agent.extras.local import bare_model, default_model

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Score a model on tool tasks.")
    parser.add_argument("model", help="local, local:owner/repo/file.gguf, gemini, ...")
    parser.add_argument("--part", choices=PARTS, default="report")
    parser.add_argument("--peer", action="store_true", help="run smolagents on that local model")
    args = parser.parse_args()
    if args.peer:
        server = bare_model(args.model.partition(":")[2])
        env = os.environ | {"URL": server.url, "KEY": server.key, "PYTHONPATH": str(HERE.parent)}
        command = [python_for("smolagents"), HERE / "solve_peer.py", args.part]
        subprocess.run(command, env=env, check=True)
    else:
        model = default_model(args.model)
        print(score(args.model, args.part, lambda agent: model))
