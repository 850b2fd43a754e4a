"""Lesson 8: see where a run's time goes, and test an agent without paying for a model."""

import tempfile
from pathlib import Path

from course import lesson_model
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from mini_agent import MiniAgent
from mini_agent.extras.replay import call, recorded, scripted
from mini_agent.extras.tracing import traced

# OpenTelemetry records timings. A span is one timed step; an exporter is where spans go.
provider, exporter = TracerProvider(), InMemorySpanExporter()
provider.add_span_processor(SimpleSpanProcessor(exporter))

with tempfile.TemporaryDirectory() as folder:
    tape = Path(folder, "run.jsonl")
    agent = MiniAgent(model=recorded(tape, lesson_model()))
    answer = traced(agent, "What is 48 times 52?", provider=provider)
    # With a real model, nearly all the time goes to "chat". Under --recorded it takes none.
    for span in exporter.get_finished_spans():
        print(f"{((span.end_time or 0) - (span.start_time or 0)) / 1e6:8.1f} ms  {span.name}")

    # A replay needs no model. The tools really run, so a change in them fails the test.
    replayed = MiniAgent(model=recorded(tape), verbose=False).run("What is 48 times 52?")
    assert replayed == answer
    print("Replayed:", replayed)

# A script reaches cases that a real model seldom gives you.
agent = MiniAgent(model=scripted(call("calculator", expression="1/0"), "Oops."), verbose=False)
agent.run("Divide by zero.")
assert "division by zero" in agent.messages[-2]["content"]
print("Scripted:", agent.messages[-2]["content"])

# To be the model yourself, import `human` from the same module: MiniAgent(model=human()).run("Hi")

# Exercise 8, in exercises.py: write a test that needs no model.
