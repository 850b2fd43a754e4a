"""56 model-written tasks with checkable answers, and the made-up files and tools that they use.

Within each kind, tasks alternate between the half for tuning and the half for reporting.
"""

import re
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

FILES = {
    "bakery.txt": "Rosemary Bakery\nOwner: Ines Duarte\nLoaves baked per day: 340\nPrice per loaf: $4.25\nStaff: 9",
    "trip.md": "# Lisbon trip\n- Flight: 289 euros\n- Hotel: 94 euros a night\n- Nights: 6\n- Gate: B17",
    "stock.csv": "item,count,price\nbolts,1250,0.12\nhinges,86,3.40\nbrackets,415,1.75",
    "minutes.txt": "The committee met on Tuesday. Priya Nair was elected treasurer. The next meeting is in the Oak Room. Dues are $35 per member and there are 148 members.",
    "server.ini": "[server]\nhost = falcon\nport = 8743\nworkers = 12\nmemory_per_worker_mb = 384",
    "farm.txt": "The farm keeps 237 sheep, 58 goats and 412 hens. Each hen lays 5 eggs a week. The vet is Dr. Okafor.",
    "run.log": "Monday 7.4 km\nWednesday 12.8 km\nSaturday 21.3 km",
    "lease.txt": "Tenant: Marta Kowal\nMonthly rent: 1375\nDeposit: 2100\nTerm: 18 months",
    "index.txt": "The wifi password is not kept here. It is in network.txt.",
    "network.txt": "Network name: Attic\nPassword: plum-tiger",
    "start.txt": "For the delivery date, see order.txt.",
    "order.txt": "Order for garden chairs. Delivery is on Thursday, by Northway Freight.",
    "readme.txt": "Old prices were removed. Current prices live in prices.txt.",
    "prices.txt": "Tea: 3.15\nCoffee: 4.60\nCake: 5.85",
    "note.txt": "The locker code moved to gym.txt last week.",
    "gym.txt": "Locker code: 6094\nCoach: Tomas",
    "team.txt": "Details of the project lead are in staff/lead.txt.",
    "staff/lead.txt": "Name: Yuki Arden\nOffice: Glasgow",
    "map.txt": "Nothing is buried here. Try clue.txt instead.",
    "clue.txt": "The treasure is under the willow.",
    "summary.txt": "Ticket sales are recorded in tickets.txt.",
    "tickets.txt": "Tickets sold: 763\nPrice per ticket: 18",
    "car.txt": "Service history has been moved to garage.txt.",
    "garage.txt": "Last service at 48210 miles. The mechanic was Lena.",
}  # fmt: skip
PAGES = {
    "Mount Verrin": "Mount Verrin is 3874 metres high and lies in the Kessel range.",
    "Lake Ondara": "Lake Ondara has a maximum depth of 417 metres.",
    "Tessaly Bridge": "The Tessaly Bridge is 2650 metres long.",
    "Port Halden": "Port Halden has a population of 86,400 people.",
    "Corvid Express": "The Corvid Express train has a top speed of 285 km per hour.",
    "Brume Stadium": "Brume Stadium has 41,250 seats.",
    "Aldous Tower": "Aldous Tower was completed in 1887.",
    "Speed of sound": "The speed of sound in air is 343 metres per second.",
}


def web_search(query: str) -> str:
    """Search the web for facts."""
    words = set(re.findall(r"\w+", query.lower())) - {"of", "speed"}
    titles = [title for title in PAGES if words & set(title.lower().split())]
    hits = [
        f"{n}. {t}\n   https://example.org/wiki\n   {PAGES[t]}" for n, t in enumerate(titles, 1)
    ]
    return "\n".join(hits) or "No results."


def add(a: float, b: float) -> float:
    """Add two numbers."""
    return a + b


def multiply(a: float, b: float) -> float:
    """Multiply two numbers."""
    return a * b


def get_weather(city: str) -> str:
    """Get the current weather in a city."""
    return {"oslo": "snow, -7 C", "cairo": "sunny, 31 C", "lima": "fog, 17 C"}[city.lower()]


def order_status(order_id: str) -> str:
    """Look up the status of an order."""
    return {"A-417": "delayed at customs", "K-902": "delivered"}[order_id]


def find_user(name: str) -> str:
    """Find a customer's id from their name."""
    return {"nadia": "id: u731", "felix": "id: u208"}[name.lower()]


def get_balance(user_id: str) -> str:
    """Get the account balance for a customer id."""
    return {"u731": "balance: 1942.5", "u208": "balance: 67.2"}[user_id]


class Task(NamedTuple):
    kind: str
    prompt: str
    expected: float | str
    also: tuple = ()  # Other numbers that a right answer may mention, besides the prompt's.
    tools: tuple = ()  # Empty means calculator, read_local_file and web_search.


KINDS = {
    "word problem": [
        ("A crate holds 48 bottles. How many bottles are in 137 crates?", 6576),
        ("A printer does 42 pages a minute. How long, in minutes, will 3654 pages take?", 87),
        ("Add 318 and 467, then multiply by 23.", 18055, (785,)),
        ("Subtract 129 from 904 and divide what is left by 25.", 31, (775,)),
        ("A jacket costs $240 and is 35% off. What do I pay?", 156, (84,)),
        ("What is 18% of 2450?", 441),
        ("I buy 7 books at $13.50 each and 4 pens at $2.25 each. What is the total?", 103.5, (94.5, 9)),
        ("Sam has 950 stamps, gives away 176 and then buys 89 more. How many has he now?", 863, (774,)),
    ],
    "fact in a file": [
        ("Who owns the bakery described in bakery.txt?", "Duarte"),
        ("Look in trip.md: which gate do I leave from?", "B17"),
        ("According to minutes.txt, who is the treasurer?", "Priya"),
        ("What port is set in server.ini?", 8743),
        ("How many hinges are listed in stock.csv?", 86),
        ("Open farm.txt and tell me the vet's name.", "Okafor"),
        ("lease.txt has my rental terms. How much is the deposit?", 2100),
        ("How far did I run on Wednesday? It's in run.log.", 12.8),
    ],
    "file, then a sum": [
        ("Using bakery.txt, how much money do a day's loaves bring in?", 1445, (340, 4.25)),
        ("From trip.md, what does the hotel cost for the whole stay?", 564, (94, 6)),
        ("Read minutes.txt and work out the total dues from all members.", 5180, (35, 148)),
        ("How much memory do all the workers in server.ini use together, in MB?", 4608, (12, 384)),
        ("How many animals are there in total in farm.txt?", 707, (237, 58, 412)),
        ("Add up the distances in run.log.", 41.5, (7.4, 12.8, 21.3)),
        ("What is the total rent over the whole term in lease.txt?", 24750, (1375, 18)),
        ("What are all the brackets in stock.csv worth?", 726.25, (415, 1.75)),
    ],
    "search, then a sum": [
        ("Search for the height of Mount Verrin and convert it to feet (1 metre is 3.28 feet).", 12706.72, (3874,)),
        ("Look up the depth of Lake Ondara. What is a third of it?", 139, (417, 3)),
        ("Find the length of the Tessaly Bridge. How many metres do I walk if I cross it 14 times?", 37100, (2650,)),
        ("Search for the population of Port Halden and tell me what 15% of it is.", 12960, (86400,)),
        ("How far does the Corvid Express go in 7 hours at top speed? Search for its speed.", 1995, (285,)),
        ("Find out how many seats Brume Stadium has, and what a full house pays at $26 a seat.", 1072500, (41250,)),
        ("Look up when Aldous Tower was completed. How old was it in 2020?", 133, (1887,)),
        ("Search for the speed of sound and work out how many metres it travels in 45 seconds.", 15435, (343,)),
    ],
    "file to file": [
        ("What is the wifi password? Start with index.txt.", "plum-tiger"),
        ("Read start.txt and find out which day the delivery comes.", "Thursday"),
        ("Check readme.txt to find the price of coffee.", 4.6),
        ("I need my locker code. See note.txt.", 6094),
        ("Which office is the project lead in? team.txt should help.", "Glasgow"),
        ("Follow map.txt to find where the treasure is.", "willow"),
        ("Starting from summary.txt, work out the total income from tickets.", 13734, (763, 18)),
        ("Who was the mechanic at the last service? Begin at car.txt.", "Lena", (48210,)),
    ],
    "own tools": [
        ("What is 46 plus 79, then multiply the result by 12?", 1500, (125,), (add, multiply)),
        ("Multiply 37 by 19 and then add 258.", 961, (703,), (add, multiply)),
        ("Do I need sunglasses or boots in Oslo today? Tell me the weather.", "snow", (7,), (get_weather, order_status)),
        ("How warm is it in Cairo right now?", 31, (), (get_weather, order_status)),
        ("Where has my order A-417 got to?", "customs", (), (get_weather, order_status)),
        ("Has order K-902 arrived?", "delivered", (), (get_weather, order_status)),
        ("What is Nadia's balance?", 1942.5, (), (find_user, get_balance)),
        ("How much money does Felix have in his account?", 67.2, (), (find_user, get_balance)),
    ],
    "no tool": [
        ("What is the capital of Japan?", "Tokyo"),
        ("What is the opposite of 'early'?", "late"),
        ("Translate 'thank you' into Spanish.", "gracias"),
        ("Which planet is known as the red planet?", "Mars"),
        ("My name is Odile. Please greet me by name.", "Odile"),
        ("Who wrote Romeo and Juliet?", "Shakespeare"),
        ("Is 'I loved every minute of it' positive or negative?", "positive"),
        ("Give me the plural of 'mouse'.", "mice"),
    ],
}  # fmt: skip
TASKS = [Task(kind, *row) for kind, rows in KINDS.items() for row in rows]
HALVES = {"tune": TASKS[0::2], "report": TASKS[1::2], "subset": TASKS[1::8], "all": TASKS}


def write_files(folder):
    for name, text in FILES.items():
        Path(folder, name).parent.mkdir(exist_ok=True)
        Path(folder, name).write_text(text + "\n", encoding="utf-8")


def numbers(text):
    return {float(n.replace(",", "")) for n in re.findall(r"\b\d+(?:,\d{3})*(?:\.\d+)?", text)}


def is_right(task, answer, used_tools):
    """The expected answer, no number from nowhere, and no tool where none was needed."""
    extra = numbers(answer) - numbers(task.prompt) - {task.expected, *task.also}
    if extra or (task.kind == "no tool" and used_tools):
        return False
    if isinstance(task.expected, str):
        return task.expected.lower() in answer.lower()
    return task.expected in numbers(answer)


def score(label, tasks, attempt):
    """Print one table row. `attempt(prompt, tools)` returns the answer, and whether it used a tool."""
    from mini_agent import calculator, read_local_file

    right, start = 0, time.perf_counter()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_files(folder)
        for task in tasks:
            try:
                answer, used = attempt(
                    task.prompt, task.tools or [calculator, read_local_file, web_search]
                )
            except Exception as error:
                answer, used = f"failed with {type(error).__name__}", True
            right += (ok := is_right(task, answer, used))
            print("right" if ok else "WRONG", task.prompt, repr(answer[:200]), file=sys.stderr)
    print(
        f"| {label} | {right} of {len(tasks)} | {time.perf_counter() - start:.0f} s |", flush=True
    )
