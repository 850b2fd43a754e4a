"""Lesson 2: a tool is a function, a name, a description and a schema. Three ways to make one."""

from course import lesson_model
from pydantic import BaseModel

from mini_agent import MiniAgent, Tool

llm = lesson_model()  # Your provider, else the local model. With --recorded, a replay.


# In the trace, follow "call" and "result". A "react" line says what help a small local model
# is getting, which lesson 4 explains.


# 1. With a pydantic class. It becomes the schema, and checks what the model sends.
class Pair(BaseModel):
    a: int
    b: int


add = Tool("add", "Add two numbers.", Pair, lambda a, b: a + b)
multiply = Tool("multiply", "Multiply two numbers.", Pair, lambda a, b: a * b)
print(add(a="5", b="3"))  # 8, not "53".

agent = MiniAgent(model=llm, tools=[add, multiply])
print(agent.run("What is 5 plus 3, then multiply the result by 2?"))

# 2. With a plain function. The model reads its name, its docstring and its type hints.
agent = MiniAgent(model=llm, tools=[])


@agent.add_tool
def get_weather(city: str) -> str:
    """Get the weather in a city."""
    sample_data = {"Oslo": "snow, -4 C", "Lima": "fog, 18 C"}
    return f"{sample_data[city]} (sample data, not a forecast)"


print(agent.run("What is the weather in Oslo?"))


# 3. With a JSON Schema. A tool replaces any other of its name, so this swaps the search backend.
def search_handbook(query: str) -> str:
    pages = ["The office opens at 8:30.", "Bicycles go in the basement."]
    return max(pages, key=lambda page: len({*page.lower().split()} & {*query.lower().split()}))


agent = MiniAgent(model=llm)
agent.add_tool(
    name="web_search",
    description="Search the staff handbook.",
    parameters={"properties": {"query": {"type": "string"}}, "required": ["query"]},
    func=search_handbook,
)
print(agent.run("Search for the time the office opens."))

# Exercise 2, in exercises.py: write an error that helps the model.
