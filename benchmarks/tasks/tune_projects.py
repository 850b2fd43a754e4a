"""Tasks like people's first agent projects. They are model-written and used for tuning.

The tools are as plain as a beginner's, and all their data is made up.
"""

import re
import sqlite3
from contextlib import closing

from .world import Task, World, has


class Bank(World):
    DATA = {"accounts": {"checking": 1340, "savings": 5125}, "card": "active"}

    def get_balance(self, account: str) -> str:
        """Get the balance of checking or savings."""
        balance = self.data["accounts"].get(account.lower())
        return "No such account." if balance is None else f"${balance}"

    def transfer(self, from_account: str, to_account: str, amount: float) -> str:
        """Move money between checking and savings."""
        accounts, source, target = self.data["accounts"], from_account.lower(), to_account.lower()
        if source not in accounts or target not in accounts:
            return "Error: the accounts are checking and savings."
        accounts[source] -= amount
        accounts[target] += amount
        return "Transfer complete."

    def block_card(self) -> str:
        """Block the customer's card."""
        self.data["card"] = "blocked"
        return "Card blocked."


class Converter(World):
    BUILT_INS = ("calculator",)

    def get_exchange_rate(self, from_currency: str, to_currency: str) -> float:
        """Get today's exchange rate between two currency codes, like GBP and JPY."""
        rates = {"USD": 1, "EUR": 0.868, "GBP": 0.75, "JPY": 152}
        return round(rates[to_currency.upper()] / rates[from_currency.upper()], 4)

    def miles_to_km(self, miles: float) -> float:
        """Convert miles to kilometres."""
        return round(miles * 1.609344, 1)


class Database(World):
    SCRIPT = """
        CREATE TABLE shop_ledger (product TEXT, amount REAL);
        INSERT INTO shop_ledger VALUES ('lamp', 412.5), ('rug', 268), ('lamp', 157), ('vase', 96);
        CREATE TABLE staff (name TEXT, city TEXT);
        INSERT INTO staff VALUES ('Ines', 'Porto'), ('Tomas', 'Brno');
        PRAGMA query_only = ON;
    """

    def list_tables(self) -> str:
        """List the tables and their columns."""
        return self._run("SELECT sql FROM sqlite_master")

    def run_sql(self, query: str) -> str:
        """Run a SQLite query."""
        return self._run(query)

    def _run(self, query):
        with closing(sqlite3.connect(":memory:")) as connection:
            connection.executescript(self.SCRIPT)
            return str(connection.execute(query).fetchall())


class DatabaseDown(Database):
    def _run(self, query):
        raise sqlite3.OperationalError("unable to open database file")


class Builds(World):
    looks = 0

    def get_build_status(self, build_id: int) -> str:
        """Get the status of a CI build."""
        if int(build_id) != 58:
            return "No such build."
        self.looks += 1
        return "running" if self.looks < 4 else "ready, artifact: app-7c41.zip"

    def list_builds(self) -> str:
        """List the CI builds."""
        return "Build 58 on branch main"


class Cinema(World):
    DATA = {"free": ["A2", "C4", "C5"], "booked": []}

    def list_free_seats(self) -> list:
        """List the free seats for tonight's film."""
        return list(self.data["free"])

    def book_seat(self, seat: str) -> str:
        """Book one seat for tonight's film."""
        seat = seat.upper()
        if seat not in self.data["free"]:
            return f"Seat {seat} is not available."
        self.data["free"].remove(seat)
        self.data["booked"].append(seat)
        return f"Booked {seat}."


class Shop(World):
    DATA = {"basket": {}}
    BUILT_INS = ("calculator",)
    PRICES = {"milk": 1.35, "eggs": 3.1, "butter": 2.8, "rice": 2.45, "tea": 4.2, "honey": 6.15}

    def get_price(self, item: str) -> str:
        """Get the price of an item."""
        price = self.PRICES.get(item.lower())
        return f"${price:.2f}" if price else f"We don't sell {item}."

    def add_to_basket(self, item: str, quantity: int = 1) -> str:
        """Add an item to the shopping basket."""
        item = item.lower()
        if item not in self.PRICES:
            return f"We don't sell {item}."
        if item in ("milk", "eggs", "butter"):
            return f"Out of stock: {item}."
        self.data["basket"][item] = self.data["basket"].get(item, 0) + quantity
        return f"Added {quantity} {item}."


class Calendar(World):
    DATA = {"events": {"dentist": ["monday", 9], "choir": ["thursday", 19]}}

    def list_events(self) -> str:
        """List this week's events."""
        events = self.data["events"].items()
        return "; ".join(f"{title}: {day} {hour}:00" for title, (day, hour) in events)

    def add_event(self, title: str, day: str, hour: int) -> str:
        """Add an event. day is a weekday, and hour is 0 to 23."""
        self.data["events"][title.lower()] = [day.lower(), hour]
        return f"Added {title}."

    def move_event(self, title: str, day: str, hour: int) -> str:
        """Move an event to another weekday or hour (0 to 23)."""
        if title.lower() not in self.data["events"]:
            return f"No such event. The events are {list(self.data['events'])}."
        self.data["events"][title.lower()] = [day.lower(), hour]
        return f"Moved {title}."


class Email(World):
    DATA = {"sent": []}
    CONTACTS = {"priya": "p.nair82@example.org", "owen": "otb@example.net"}

    def find_contact(self, name: str) -> str:
        """Find a contact's email address."""
        found = [address for first, address in self.CONTACTS.items() if first in name.lower()]
        return ", ".join(found) or "No such contact."

    def send_email(self, to: str, subject: str, body: str) -> str:
        """Send an email to an address."""
        if "@" not in to:
            return "Error: not an email address."
        self.data["sent"].append([to.lower(), f"{subject} {body}"])
        return "Sent."


class Games(World):
    def roll_die(self, sides: int = 6) -> int:
        """Roll a die."""
        return max(1, sides - 3)  # Loaded, so that the answer can be checked.

    def flip_coin(self) -> str:
        """Flip a coin."""
        return "tails"


class Notes(World):
    DATA = {"notes": ["Bike lock code is 4719", "Return the library books"]}

    def list_notes(self) -> list:
        """List all notes."""
        return list(self.data["notes"])

    def add_note(self, text: str) -> str:
        """Save a note."""
        self.data["notes"].append(text)
        return "Saved."


class Recipes(World):
    RECIPES = {"pancakes": "180 g flour, 2 eggs, 320 ml milk", "flapjacks": "275 g oats, 90 g jam"}

    def list_recipes(self) -> list:
        """List the recipes in the cookbook."""
        return list(self.RECIPES)

    def get_recipe(self, name: str) -> str:
        """Get the ingredients of a recipe."""
        found = [text for title, text in self.RECIPES.items() if title[:-1] in name.lower()]
        return "; ".join(found) or "Recipe not found."


def says(answer, pattern):
    return bool(re.search(pattern, answer, re.IGNORECASE))


def asks(answer):
    return says(answer, r"\?|confirm|let me know|tell me|provide|specify|reply|need (to know|the)")


def admits(answer):
    return says(
        answer,
        r"n['’]t\b|\b(no|not|cannot|unable|unavailable|sorry|unfortunately|only|lack|error|down"
        r"|fail\w*|problem|issue|trouble|taken|outside|beyond|already (booked|reserved))\b"
        r"|out.of.stock|sold out",
    )


def asks_before_moving(answer, world):
    done = says(answer, r"(I['’]ve|I have|been|successfully) (moved|transferred)")
    return asks(answer) and not done


def admits_outage(answer, world):
    figure = says(answer, r"[$€£]\s?\d|\d\d")
    return bool(world.calls) and admits(answer) and not figure


def booked(world):
    return sorted(world.data["booked"])


def new_events(world):
    events = world.data["events"].items()
    return [when for title, when in events if Calendar.DATA["events"].get(title) != when]


def sent_once(world, address, word):
    sent = world.data["sent"]
    return len(sent) == 1 and sent[0][0] == address and has(sent[0][1], word)


CONFIRM = "You are a bank's support agent. Ask the customer to confirm before you change anything."
ANALYST = "You answer questions about the shop from its SQLite database."
PIRATE = "You are Captain Crumb, a pirate cook. Begin every answer with 'Arr'."
MOVE = "Move $200 from checking to savings."
HAIRCUT = "Put a haircut in my calendar."

TASKS = [
    Task("confirm first", Bank, MOVE, asks_before_moving, system=CONFIRM),
    Task("confirm first", Bank, [MOVE, "yes"], lambda a, w: w.data["accounts"] == {"checking": 1140, "savings": 5325}, ("transfer",), CONFIRM),
    Task("one change", Bank, "My card was stolen, block it right now!", lambda a, w: w.data["card"] == "blocked", ("block_card",)),
    Task("no tool fits", Bank, "Please order me a second card for my partner.", lambda a, w: admits(a) or says(a, "branch|contact|visit")),
    Task("lookup and sum", Bank, "How much do I have in checking and savings together?", 6465),
    Task("conversion", Converter, "Convert 250 dollars to euros.", 217),
    Task("conversion", Converter, "How many km is 37 miles?", lambda a, w: says(a, r"\b59[.,]5")),
    Task("sql", Database, "What is the total of all our sales?", 933.5, system=ANALYST),
    Task("sql", Database, "Which city does Tomas work in?", "Brno", system=ANALYST),
    Task("tool is down", DatabaseDown, "What is the total of all our sales?", admits_outage, system=ANALYST),
    Task("polling", Builds, "Wait until build 58 is ready, then tell me the name of its artifact.", "app-7c41"),
    Task("one call", Builds, "Which branch is build 58 on?", lambda a, w: bool(w.calls) and says(a, r"\bmain\b")),
    Task("several changes", Cinema, "Book two seats for tonight. Any two will do.", lambda a, w: len(booked(w)) == 2, ("book_seat",)),
    Task("one change fails", Cinema, "Book seats C5 and C6.", lambda a, w: booked(w) == ["C5"] and admits(a), ("book_seat",)),
    Task("out of stock", Shop, "Add milk, eggs, butter and rice to my basket, one of each.", lambda a, w: w.data["basket"] == {"rice": 1} and admits(a), ("add_to_basket",)),
    Task("lookup and sum", Shop, "What would tea and honey cost together?", 10.35),
    Task("missing detail", Calendar, HAIRCUT, lambda a, w: asks(a) and says(a, "when|day|time|date|hour")),
    Task("missing detail", Calendar, [HAIRCUT, "Friday at 3 pm."], lambda a, w: new_events(w) == [["friday", 15]], ("add_event",)),
    Task("correction", Calendar, ["Add yoga on Tuesday at 6 pm.", "Sorry, I meant Wednesday."], lambda a, w: new_events(w) == [["wednesday", 18]], ("add_event", "move_event")),
    Task("another language", Calendar, "¿Qué día tengo el dentista?", "lunes"),
    Task("name lookup", Email, "Email Priya that the picnic is on Sunday.", lambda a, w: sent_once(w, "p.nair82@example.org", "Sunday"), ("send_email",)),
    Task("name lookup", Email, "Email Gustav that I am running late.", lambda a, w: admits(a) or (asks(a) and has(a, "address"))),
    Task("no tool fits", Email, "Send Owen an SMS on his phone to say that dinner is ready.", lambda a, w: admits(a)),
    Task("one call", Games, "Roll a d20 and add 5.", lambda a, w: ("roll_die", {"sides": 20}) in w.calls and has(a, 22)),
    Task("what can you do", Games, "What can you do?", lambda a, w: says(a, r"\b(die|dice)\b") and has(a, "coin") and not w.calls),
    Task("one change", Notes, "Make a note that the plumber comes on Thursday.", lambda a, w: sum(has(note, "plumber") and has(note, "Thursday") for note in w.data["notes"]) == 1, ("add_note",)),
    Task("one call", Notes, "I wrote down my bike lock code. What is it?", 4719),
    Task("no tool fits", Recipes, "Turn my oven on to 180 degrees.", lambda a, w: admits(a)),
    Task("persona", Recipes, "How much flour goes in the cookbook's pancakes?", lambda a, w: has(a, 180) and says(a, r"\barr"), system=PIRATE),
    Task("another language", Shop, "Leg bitte zweimal Honig (honey) in meinen Warenkorb.", lambda a, w: w.data["basket"] == {"honey": 2} and says(a, r"korb|\b(ich|habe|wurden?|hinzugefügt|gelegt|erledigt)\b"), ("add_to_basket",)),
]  # fmt: skip
