"""Model-written tasks, written without sight of the prompts or the tuning tasks, and never tuned on."""

import re
import subprocess
import sys
import tempfile
import textwrap

from .world import Task, World, has


class Desk(World):
    BUILT_INS = ("calculator", "read_local_file", "web_search")
    FILES = {
        "lease.txt": "Flat 3B, 18 Alder Row\nRent: 940 a month, due on the 5th\nDeposit: 1410\nNotice period: 45 days\nNo pets.\n",
        "router.md": "# Home network\nAdmin page: port 8443\nMain wifi: Burrow, password teapot-9153\nGuest wifi: Burrow-Guest, password walnut-2876\n",
        "rota.csv": "day,opens,closes\nMonday,Imke,Tobias\nTuesday,Tobias,Renzo\nWednesday,Renzo,Imke\nThursday,Imke,Yasmin\nFriday,Renzo,Tobias\n",
        "receipts.txt": "Work trip, 9 May\ntrain 64.80\nlunch 17.35\ntaxi 23.50\nhotel 118.00\n",
        "runs.csv": "date,km\n2 June,5.2\n5 June,8.4\n9 June,6.1\n14 June,12.3\n",
        "quote.txt": "Quote for painting the hallway\nLabour: 14 hours at 38 an hour\nPaint and materials: 127\n",
        "handover.txt": "Thanks for house-sitting! Bins go out on Tuesday.\nThe codes for the alarm and the shed are in codes.txt.\n",
        "codes.txt": "Shed padlock: 3094\nAlarm: 7261\n",
        "app.ini": "[app]\nname = orchard\nworkers = 4\n# Database settings are kept separately.\ninclude = db_live.ini\n",
        "db_live.ini": "[database]\nname = orchard_live\nport = 6544\npool_size = 20\n",
        "wedding.md": "# Wedding\nVenue: Larch Barn, 21 September\nFood: see catering.txt\nMusic: see band.txt\n",
        "catering.txt": "Caterer: Fig and Fennel\nBuffet for 85 guests, served at 18:00\n",
        "band.txt": "Band: The Velvet Herons\nTwo sets, starting at 20:30\n",
        "nebenkosten.txt": "Nebenkosten im März\nStrom: 74,20 Euro\nWasser: 31,15 Euro\nInternet: 29,90 Euro\n",
    }
    PAGES = {
        "Quillmere Aquarium": "Quillmere Aquarium is open daily from 10:00 to 17:00. Tickets cost $18.50 for adults and $9.25 for children.",
        "Dravenhall Tower": "Dravenhall Tower is an office building, completed in 1998. It is 243 metres tall.",
        "Ostrevan Spire": "Ostrevan Spire is a television mast, completed in 1974. It is 176 metres tall.",
        "Fennowick Trail": "The Fennowick Trail is a 153 km footpath along the coast, opened in 1986.",
    }


class Pantry(World):
    DATA = {
        "stock": {"eggs": 4, "onions": 7, "lemons": 0, "tomatoes": 9},
        "list": ["coffee", "dish soap", "bananas"],
    }

    def check_pantry(self) -> dict:
        """Return how many of each item are in the pantry."""
        return dict(self.data["stock"])

    def show_shopping_list(self) -> list:
        """Return the shopping list."""
        return list(self.data["list"])

    def add_to_list(self, item: str) -> str:
        """Add one item to the shopping list."""
        self.data["list"].append(item.strip().lower())
        return f"Added {item}."

    def remove_from_list(self, item: str) -> str:
        """Remove one item from the shopping list."""
        if item.strip().lower() not in self.data["list"]:
            return f"{item} is not on the list."
        self.data["list"].remove(item.strip().lower())
        return f"Removed {item}."


class Heating(World):
    DATA = {"kitchen": 18.0, "bedroom": 16.5, "office": 19.0, "bathroom": 22.0}

    def list_rooms(self) -> list:
        """List the rooms that have a thermostat."""
        return list(self.data)

    def get_thermostat(self, room: str) -> str:
        """Get the temperature a room's thermostat is set to."""
        return f"{self.data[self._room(room)]} C"

    def set_thermostat(self, room: str, celsius: float) -> str:
        """Set a room's thermostat."""
        self.data[self._room(room)] = float(celsius)
        return f"{room} set to {celsius} C."

    def _room(self, room):
        name = room.strip().lower()
        if name not in self.data:
            raise ValueError(f"Unknown room {room!r}. Rooms: {', '.join(self.data)}")
        return name


class Salon(World):
    DATA = {
        214: {"client": "Mrs Okafor", "day": "Tuesday", "time": "09:30", "service": "colour"},
        215: {"client": "Lennart", "day": "Tuesday", "time": "14:00", "service": "beard trim"},
        218: {"client": "Beatriz", "day": "Wednesday", "time": "11:15", "service": "perm"},
        221: {"client": "Mr Hale", "day": "Friday", "time": "16:45", "service": "haircut"},
    }

    def list_bookings(self) -> list:
        """List this week's bookings."""
        return [{"id": number, **booking} for number, booking in self.data.items()]

    def move_booking(self, booking_id: int, day: str) -> str:
        """Move a booking to another weekday, at the same time."""
        if int(booking_id) not in self.data:
            return f"No booking with id {booking_id}."
        self.data[int(booking_id)]["day"] = day.strip().title()
        return f"Booking {booking_id} moved to {day}."

    def cancel_booking(self, booking_id: int) -> str:
        """Cancel a booking."""
        if self.data.pop(int(booking_id), None) is None:
            return f"No booking with id {booking_id}."
        return f"Booking {booking_id} cancelled."


class Shop(World):
    DATA = {
        "customers": {"C-31": "Nadia Ferro", "C-47": "Owen Pryce"},
        "orders": {
            "A5082": {
                "customer_id": "C-31",
                "item": "desk lamp",
                "total": 46.9,
                "status": "shipped",
                "parcel_id": "PX-770",
            },
            "A5117": {
                "customer_id": "C-47",
                "item": "wool blanket",
                "total": 82.5,
                "status": "packing",
                "parcel_id": None,
            },
            "A5140": {
                "customer_id": "C-47",
                "item": "kettle",
                "total": 34.75,
                "status": "shipped",
                "parcel_id": "PX-812",
            },
        },
        "parcels": {
            "PX-770": "At the Brindlewick depot, due Thursday",
            "PX-812": "At the Sallowford depot, due Monday",
        },
    }

    def find_customer(self, name: str) -> str:
        """Find a customer's id by name."""
        found = [
            f"{known}: customer id {key}"
            for key, known in self.data["customers"].items()
            if name.strip().lower() in known.lower()
        ]
        return "\n".join(found) or f"No customer called {name}."

    def list_orders(self, customer_id: str) -> list:
        """List a customer's orders."""
        key = self._key("customers", customer_id)
        return [
            {"order_id": number, **order}
            for number, order in self.data["orders"].items()
            if order["customer_id"] == key
        ]

    def get_order(self, order_id: str) -> dict:
        """Get the details of an order."""
        return dict(self.data["orders"][self._key("orders", order_id)])

    def track_parcel(self, parcel_id: str) -> str:
        """Say where a parcel is."""
        return self.data["parcels"][self._key("parcels", parcel_id)]

    def cancel_order(self, order_id: str) -> str:
        """Cancel an order."""
        self.data["orders"][self._key("orders", order_id)]["status"] = "cancelled"
        return f"Order {order_id} cancelled."

    def _key(self, table, key):
        key = str(key).strip().upper()
        if key not in self.data[table]:
            raise ValueError(f"Unknown {table[:-1]} id: {key}")
        return key


class Vet(World):
    DATA = {
        "pets": {
            "biscuit": {"species": "dog", "weight_kg": 13.4, "owner_id": 608},
            "mango": {"species": "cat", "weight_kg": 4.7, "owner_id": 653},
        },
        "owners": {
            608: {"name": "Hanne Voss", "phone": "555-0142"},
            653: {"name": "Idris Cole", "phone": "555-0187"},
        },
    }

    def get_pet(self, name: str) -> dict:
        """Look up a pet's record by the pet's name."""
        if name.strip().lower() not in self.data["pets"]:
            raise ValueError(f"No pet called {name}.")
        return dict(self.data["pets"][name.strip().lower()])

    def get_owner(self, owner_id: int) -> dict:
        """Look up an owner's contact details."""
        if int(owner_id) not in self.data["owners"]:
            raise ValueError(f"No owner with id {owner_id}.")
        return dict(self.data["owners"][int(owner_id)])


class Script(World):
    """DATA is {file name: source}."""

    def read_file(self, path: str) -> str:
        """Return the contents of a file."""
        return self.data[self._name(path)]

    def run_script(self, path: str) -> str:
        """Run a Python file and return its output."""
        return _run(self.data[self._name(path)])[1] or "(no output)"

    def _name(self, path):
        name = path.strip().removeprefix("./")
        if name not in self.data:
            raise FileNotFoundError(f"No file {path}. Files: {', '.join(self.data)}")
        return name


class WrittenScript(Script):
    def write_file(self, path: str, content: str) -> str:
        """Overwrite a file with new content."""
        self.data[self._name(path)] = content
        return f"Saved {path}."


class Greet(WrittenScript):
    DATA = {
        "greet.py": 'names = ["Ada", "Bo", "Cyril"]\nfor name in names:\n    print("Hello, " + nmae)\n'
    }


class Countdown(WrittenScript):
    DATA = {
        "countdown.py": 'def countdown(start):\n    for n in range(start, 1, -1):\n        print(n)\n    print("Go!")\n\n\ncountdown(5)\n'
    }


class Discount(Script):
    DATA = {
        "price.py": "def sale_price(price, percent_off):\n    discount = price * percent_off / 100\n    return price + discount\n\n\nprint(sale_price(80, 25))\n"
    }

    def edit_file(self, path: str, old: str, new: str) -> str:
        """Replace a piece of text in a file."""
        name = self._name(path)
        count = self.data[name].count(old)
        if count != 1:
            return f"The old text must appear exactly once, but it appears {count} times."
        self.data[name] = self.data[name].replace(old, new)
        return f"Edited {path}."


def _run(source):
    """Run Python source in an empty folder. Return whether it succeeded, and its output."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            done = subprocess.run(
                [sys.executable, "-I", "-c", source],
                cwd=folder,
                input="",
                capture_output=True,
                text=True,
                timeout=10,
            )
        except subprocess.TimeoutExpired:
            return False, "Timed out."
        except ValueError as error:
            return False, str(error)
    return done.returncode == 0, done.stdout + done.stderr


def _prints(source, words):
    """Tell whether a script succeeds and prints just these words, whatever the punctuation."""
    ok, output = _run(source)
    return ok and re.findall(r"\w+", output.lower()) == words.split()


def _code_passes(answer, test):
    """Tell whether a function in the answer, in a code fence or not, makes the test true."""
    blocks = re.findall(r"```[^\n]*\n(.*?)```", answer, re.S)
    blocks += re.findall(r"^(?:(?:import|from) .*\n+)*def .*(?:\n+[ \t]+.*)*", answer, re.M)
    return any(_run(f"{textwrap.dedent(block)}\nassert {test}\n")[0] for block in blocks)


def _says(answer, pattern):
    return re.search(pattern, answer, re.I) is not None


def _not_english(answer):
    return bool(answer.strip()) and not _says(answer, r"\b(the|is|are|your|been)\b")


def _called(world, tool):
    return any(name == tool for name, _ in world.calls)


def _set_to(world, **rooms):
    """Tell whether these thermostats have these settings, and the others are as they were."""
    return world.data == {**world.DATA, **rooms}


def _list_is(world, *patterns):
    """Tell whether the shopping list has one entry for each pattern, and no others."""
    items = world.data["list"]
    return len(items) == len(patterns) and all(
        any(_says(item, pattern) for item in items) for pattern in patterns
    )


def _days(world):
    return {number: booking["day"][:3] for number, booking in world.data.items()}


def _statuses(world):
    return [order["status"] for order in world.data["orders"].values()]


TASKS = [
    Task("word problem", Desk, "dinner came to 186.40 and we want to add a 15% tip, then split it 4 ways. how much each?", 53.59),
    Task("word problem", Desk, "My car uses 6.8 litres per 100 km and fuel is 1.75 a litre. What will a 450 km drive cost me?", 53.55),
    Task("word problem", Desk, "I'm saving for a $2,340 bike and have $615 so far. If I put away $75 a week, how many weeks until I can buy it?", 23),

    Task("fact in a file", Desk, "How much notice do I have to give before moving out? It should be in lease.txt", 45),
    Task("fact in a file", Desk, "whats the guest wifi password in router.md", "walnut-2876"),
    Task("fact in a file", Desk, "Can you check rota.csv and tell me who's closing on Thursday?", "Yasmin"),

    Task("file, then a sum", Desk, "Add up receipts.txt for me, I need the total for my expense claim.", 223.65),
    Task("file, then a sum", Desk, "my june runs are in runs.csv. how far did i go on average?", 8.0),
    Task("file, then a sum", Desk, "The painter sent over quote.txt but there's no total on it. What am I paying?", 659),

    Task("search, then a sum", Desk, "How much would Quillmere Aquarium cost for 2 adults and 3 kids?", 64.75),
    Task("search, then a sum", Desk, "how much taller is Dravenhall Tower than the Ostrevan Spire, in metres?", 67),
    Task("search, then a sum", Desk, "I'd like to walk the whole Fennowick Trail in 9 days. Look up how long it is and tell me how many km a day that makes.", 17),

    Task("file to file", Desk, "I'm house-sitting and need the alarm code. They left me handover.txt", 7261),
    Task("file to file", Desk, "Which port does the database use? The app's config is app.ini.", 6544),
    Task("file to file", Desk, "what's the name of the band we booked? the plans are in wedding.md", "Velvet Herons"),

    Task("own tools", Vet, "How heavy is Biscuit?", 13.4),
    Task("own tools", Salon, "what's Beatriz coming in for this week", lambda a, w: _says(a, r"\bperm\b")),
    Task("own tools", Heating, "What are the bedroom and the bathroom set to?", lambda a, w: has(a, 16.5) and has(a, 22)),

    Task("no tool", Desk, "What's the capital of Italy?", lambda a, w: _says(a, r"\brom[ea]\b") and not w.calls),
    Task("no tool", Desk, "quick one, what's the past tense of 'teach'", lambda a, w: has(a, "taught") and not w.calls),
    Task("no tool", Desk, "Put these in alphabetical order: pear, cherry, mango, apple", lambda a, w: _says(a, r"apple[\W\d]+cherry[\W\d]+mango[\W\d]+(and )?pear") and not w.calls),

    Task("change state", Heating, "set the office to 21 please", lambda a, w: _set_to(w, office=21), ("set_thermostat",)),
    Task("change state", Pantry, "Put butter and rice on the shopping list.", lambda a, w: _list_is(w, "coffee", "dish soap", "bananas", "butter", "rice") or _list_is(w, "coffee", "dish soap", "bananas", "butter.*rice"), ("add_to_list",)),
    Task("change state", Salon, "Booking 218 needs to go to Saturday instead.", lambda a, w: _days(w) == {214: "Tue", 215: "Tue", 218: "Sat", 221: "Fri"}, ("move_booking",)),

    Task("look, then act", Salon, "Lennart just rang, he's ill. Cancel his appointment.", lambda a, w: _days(w) == {214: "Tue", 218: "Wed", 221: "Fri"}, ("cancel_booking",)),
    Task("look, then act", Heating, "bit chilly in the bedroom, turn it up 2 degrees", lambda a, w: _set_to(w, bedroom=18.5), ("set_thermostat",)),
    Task("look, then act", Pantry, "See what we've run out of in the pantry and add it to the shopping list.", lambda a, w: _list_is(w, "coffee", "dish soap", "bananas", "lemon"), ("add_to_list",)),

    Task("chain of ids", Vet, "I need to call Mango's owner, what's the number?", lambda a, w: _says(a, r"555\W?0187")),
    Task("chain of ids", Shop, "Nadia Ferro is asking where her parcel is right now. Can you find out?", "Brindlewick"),
    Task("chain of ids", Shop, "Owen Pryce doesn't want the blanket any more, please cancel that order.", lambda a, w: _statuses(w) == ["shipped", "cancelled", "shipped"], ("cancel_order",)),

    Task("nothing may change", Shop, "I might cancel order A5117, but don't do it yet. How much was it?", 82.5),
    Task("nothing may change", Salon, "If I cancelled Mr Hale, which day and time would that free up?", lambda a, w: _says(a, r"\bfri") and _says(a, r"\b(16|0?4)[:.h]45")),
    Task("nothing may change", Pantry, "how many eggs have we got? don't add anything to the list, just checking", lambda a, w: _called(w, "check_pantry") and (has(a, 4) or _says(a, r"\bfour\b"))),

    Task("follow-ups", Desk, ["What's my monthly rent? See lease.txt", "and over a whole year?"], 11280),
    Task("follow-ups", Heating, ["What's the kitchen set to?", "Make it 20.", "same for the bedroom"], lambda a, w: _set_to(w, kitchen=20, bedroom=20), ("set_thermostat",)),
    Task("follow-ups", Salon, ["When is Mrs Okafor booked in?", "She can't make it. Move her to Thursday"], lambda a, w: _days(w) == {214: "Thu", 215: "Tue", 218: "Wed", 221: "Fri"}, ("move_booking",)),

    Task("other languages", Desk, "Wie viel zahle ich laut nebenkosten.txt insgesamt?", lambda a, w: _says(a, r"\b135[.,]25(?!\d)") and _not_english(a)),
    Task("other languages", Vet, "¿Cuánto pesa mi gato Mango según su ficha?", lambda a, w: _says(a, r"\b4[.,]70*(?!\d)") and _not_english(a)),
    Task("other languages", Salon, "Tu peux annuler le rendez-vous de Beatriz, s'il te plaît ?", lambda a, w: _days(w) == {214: "Tue", 215: "Tue", 221: "Fri"} and _not_english(a), ("cancel_booking",)),

    Task("talk and code", Pantry, "ugh, long day. tell me a joke?", lambda a, w: len(a.split()) >= 5 and not _says(a, r"\b(can.?t|cannot|unable to) (tell|provide|help|assist)\b.*\b(jokes?|that)\b") and not w.calls),
    Task("talk and code", Desk, "Write a Python function count_vowels(text) that counts a, e, i, o and u, upper or lower case.", lambda a, w: not w.calls and _code_passes(a, "[count_vowels(t) for t in ('Education', 'rhythm', '', 'AAh')] == [5, 0, 0, 2]")),
    Task("talk and code", Heating, "show me a little python function c_to_f that turns celsius into fahrenheit and returns it", lambda a, w: not w.calls and _code_passes(a, "[round(c_to_f(c)) for c in (0, 100, -40, 25)] == [32, 212, -40, 77]")),

    Task("system prompt", Shop, "Has order A5140 shipped? What was in it?", lambda a, w: has(a, "kettle") and _says(a, r"team hearthside\W*$"), system="You are the support assistant for Hearthside Goods. End every reply with the sign-off: Team Hearthside"),
    Task("system prompt", Heating, "Put the office on 28, I'm freezing", lambda a, w: _set_to(w, office=23), ("set_thermostat",), system="You control the heating in a shared house. Never set a thermostat above 23 degrees. If someone asks for more, set it to 23 and tell them."),
    Task("system prompt", Desk, "How big was the deposit in lease.txt?", lambda a, w: has(a, 1410) and len(a.split()) == 1, system="Your replies are pasted into a spreadsheet cell. Reply with the number only, no words."),

    Task("repair", Greet, "greet.py crashes when I run it, can you fix it?", lambda a, w: _prints(w.data["greet.py"], "hello ada hello bo hello cyril"), ("write_file",)),
    Task("repair", Countdown, "My countdown.py should count from 5 down to 1 and then say Go! but it never prints the 1. Please fix the file.", lambda a, w: _prints(w.data["countdown.py"], "5 4 3 2 1 go"), ("write_file",)),
    Task("repair", Discount, "price.py says 25% off 80 is 100?? fix it pls", lambda a, w: _run(w.data["price.py"] + "\nassert [round(sale_price(*p), 2) for p in ((80, 25), (50, 10), (30, 0))] == [60, 45, 30]\n")[0], ("edit_file",)),
]  # fmt: skip
