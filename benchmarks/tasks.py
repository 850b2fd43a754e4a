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
        ("A tank holds 2736 litres and drains 38 litres an hour. After how many hours is it empty?", 72),
        ("Add 318 and 467, then multiply by 23.", 18055, (785,)),
        ("Take 257 away from 1000, then multiply what remains by 16.", 11888, (743,)),
        ("A jacket costs $240 and is 35% off. What do I pay?", 156, (84,)),
        ("A meal costs $64 and I add an 18% tip. What is the total?", 75.52, (11.52,)),
        ("I buy 7 books at $13.50 each and 4 pens at $2.25 each. What is the total?", 103.5, (94.5, 9)),
        ("Nine coaches carry 53 people each, and 28 more come by car. How many people is that?", 505, (477, 9)),
    ],
    "fact in a file": [
        ("Who owns the bakery described in bakery.txt?", "Duarte"),
        ("What is the network called in network.txt?", "Attic"),
        ("According to minutes.txt, who is the treasurer?", "Priya"),
        ("How many staff does bakery.txt list?", 9),
        ("How many hinges are listed in stock.csv?", 86),
        ("In which room is the next meeting? Check minutes.txt.", "Oak"),
        ("lease.txt has my rental terms. How much is the deposit?", 2100),
        ("What does one bracket cost, according to stock.csv?", 1.75),
    ],
    "file, then a sum": [
        ("Using bakery.txt, how much money do a day's loaves bring in?", 1445, (340, 4.25)),
        ("How many eggs do the hens in farm.txt lay in a week?", 2060, (412, 5)),
        ("Read minutes.txt and work out the total dues from all members.", 5180, (35, 148)),
        ("Going by prices.txt, what do a tea and a cake cost together?", 9, (3.15, 5.85)),
        ("How many animals are there in total in farm.txt?", 707, (237, 58, 412)),
        ("In run.log, how much further did I run on Saturday than on Monday?", 13.9, (21.3, 7.4)),
        ("What is the total rent over the whole term in lease.txt?", 24750, (1375, 18)),
        ("What is the value of all the bolts in stock.csv?", 150, (1250, 0.12)),
    ],
    "search, then a sum": [
        ("Search for the height of Mount Verrin and convert it to feet (1 metre is 3.28 feet).", 12706.72, (3874,)),
        ("Search for the number of seats in Brume Stadium. How many are taken when it is 80% full?", 33000, (41250,)),
        ("Find the length of the Tessaly Bridge. How many metres do I walk if I cross it 14 times?", 37100, (2650,)),
        ("How much higher than 1200 metres is Mount Verrin? Look up its height.", 2674, (3874,)),
        ("How far does the Corvid Express go in 7 hours at top speed? Search for its speed.", 1995, (285,)),
        ("Find Port Halden's population online and divide it among 27 districts.", 3200, (86400,)),
        ("Look up when Aldous Tower was completed. How old was it in 2020?", 133, (1887,)),
        ("Look up how deep Lake Ondara is, and give it in centimetres.", 41700, (417, 100)),
    ],
    "file to file": [
        ("What is the wifi password? Start with index.txt.", "plum-tiger"),
        ("Which company delivers my chairs? start.txt is the place to begin.", "Northway"),
        ("Check readme.txt to find the price of coffee.", 4.6),
        ("Open note.txt and find the name of the coach.", "Tomas"),
        ("Which office is the project lead in? team.txt should help.", "Glasgow"),
        ("Begin with readme.txt. What do 12 coffees cost?", 55.2, (4.6,)),
        ("Starting from summary.txt, work out the total income from tickets.", 13734, (763, 18)),
        ("What was the mileage at the last service? See car.txt.", 48210),
    ],
    "own tools": [
        ("What is 46 plus 79, then multiply the result by 12?", 1500, (125,), (add, multiply)),
        ("Add 509 to 288 and multiply the sum by 7.", 5579, (797,), (add, multiply)),
        ("Do I need sunglasses or boots in Oslo today? Tell me the weather.", "snow", (7,), (get_weather, order_status)),
        ("What's the weather like in Lima?", "fog", (17,), (get_weather, order_status)),
        ("Where has my order A-417 got to?", "customs", (), (get_weather, order_status)),
        ("Tell me the status of order K-902.", "delivered", (), (get_weather, order_status)),
        ("What is Nadia's balance?", 1942.5, (), (find_user, get_balance)),
        ("Please check the balance of our customer Felix.", 67.2, (), (find_user, get_balance)),
    ],
    "no tool": [
        ("What is the capital of Japan?", "Tokyo"),
        ("Which ocean lies between Africa and Australia?", "Indian"),
        ("Translate 'thank you' into Spanish.", "gracias"),
        ("What language is spoken in Brazil?", "Portuguese"),
        ("My name is Odile. Please greet me by name.", "Odile"),
        ("Correct the spelling of 'recieve'.", "receive"),
        ("Is 'I loved every minute of it' positive or negative?", "positive"),
        ("What is the past tense of 'swim'?", "swam"),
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
