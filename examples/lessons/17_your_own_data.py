"""Lesson 17: questions on your own data. It is also the story of how to mend a wrong answer."""

import csv
import re
import sqlite3
from functools import partial
from pathlib import Path

from course import FOLDER, lesson_model

from mini_agent import Failure, MiniAgent
from mini_agent.extras.evals import evaluate

DATA = FOLDER / "sales.csv"  # Put your own here: a SQLite file, or a CSV in UTF-8 with commas.
NUMBER = re.compile(r"(-?(0|[1-9]\d*)(\.\d+)?)?")  # 12.50, or an empty cell. 007 is a code.
AMOUNT = re.compile(r"[$€£]? ?-?[\d,]+(\.\d+)? ?[%€]?")  # What a person takes for a number: $1,200.


def column_for(name: str, *cells: str) -> str:
    odd = [cell for cell in cells if not NUMBER.fullmatch(cell)]
    unsummable = [cell for cell in odd if not cell.isdigit()]  # SQLite adds up "$5" as 0.
    amounts = [cell for cell in cells if AMOUNT.fullmatch(cell)]
    if unsummable and len(amounts) > len(cells) / 2:
        raise ValueError(f"Column {name} has {unsummable[0]!r}. Write plain numbers, as in 1200.5.")
    plain_name = re.sub(r"\W", "_", name)  # A model forgets to quote "unit price".
    return f'"{plain_name}" {"TEXT COLLATE NOCASE" if odd else "NUMERIC"}'


def open_data(path: Path) -> sqlite3.Connection:
    if path.suffix.lower() != ".csv":
        return sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)
    with path.open(encoding="utf-8-sig", newline="") as file:
        lines = [[cell.strip() for cell in row] for row in csv.reader(file)]
    names, *rows = list(filter(any, lines)) or [[]]  # An empty file has no names.
    repeats_a_name = len(set(names)) < len(names)
    if len(names) < 2 or repeats_a_name or any(len(row) != len(names) for row in rows):
        raise ValueError(f"{path} needs commas, and a first row that names every column once.")
    columns = [column_for(*column) for column in zip(names, *rows, strict=True)]
    database = sqlite3.connect(":memory:")
    database.execute(f"CREATE TABLE data ({', '.join(columns)})")
    marks = ", ".join(["NULLIF(?, '')"] * len(names))
    database.executemany(f"INSERT INTO data VALUES ({marks})", rows)
    return database


# A model writes the SQL, so the connection must be unable to do harm. Asking nicely is no guard,
# and nor is looking for "DROP". SQLite asks this function about each thing that a query would do.
database = open_data(DATA)
READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION)
database.set_authorizer(
    lambda act, *_: sqlite3.SQLITE_OK if act in READING else sqlite3.SQLITE_DENY
)


def run_sql(query: str) -> object:
    """Run a SQL query on the shop's sales."""
    # A forgiving tool mends what is clearly meant, and otherwise says what to try.
    cursor = database.execute(query.strip("` \n").removeprefix("sql"))
    rows = cursor.fetchmany(21)
    if len(rows) > 20:
        return Failure("Error: that is over 20 rows. Use SUM, COUNT, GROUP BY or LIMIT.")
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in rows] or "No rows match."


new_agent = partial(MiniAgent, model=lesson_model(), max_tool_iters=4, tools=[run_sql])
cases = [("How many copies of Atlas did we sell?", "13"), ("What is the price of Diary?", "8.5")]

# 1. A wrong answer. The report prints each failure whole. Read it from the top, and find the first
# line that is wrong. Does the model know what the table and its columns are called?
print("Without the schema:", evaluate(new_agent, cases), sep="\n")

# 2. The cause: nobody told it, so it guessed. A model knows only what is in its messages.
schema = "\n".join(sql for (sql,) in database.execute("SELECT sql FROM sqlite_master") if sql)
system_prompt = f"Answer from this database, with run_sql.\n{schema}"

# 3. Change that one thing, and measure on the same cases.
print("\nWith it:", evaluate(partial(new_agent, system_prompt), cases), sep="\n")

# docs/wrong-answers.md goes from other symptoms to their causes.
# Exercise 17, in exercises.py: open a file so that no query can change it.
