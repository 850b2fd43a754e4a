"""The model-written tasks that the local model's help was tuned on."""

import io

from .world import Task, World, has


def look_up(table, key):
    for name, value in table.items():
        if str(key).strip().lower().lstrip("#") == str(name).lower():
            return value
    raise KeyError(f"{key!r} was not found")


class Desk(World):
    BUILT_INS = ("calculator", "read_local_file", "web_search")
    FILES = {
        "dentist.txt": "Your check-up is on Thursday with Dr. Okafor. Please bring your insurance card.",
        "sitter_notes.txt": "The cat is called Biscuit and eats twice a day. Her food is in the pantry, behind the flour.",
        "banana_bread.txt": "Mash 3 ripe bananas into the batter. Bake at 175 degrees Celsius for 55 minutes.",
        "lease.txt": "The rent for the flat is 865 euros a month, payable in advance.",
        "road_trip.txt": "We drove 546 km on Saturday and the car used 42 litres of petrol.",
        "warehouse.json": "{\"boxes\": 47, \"mugs_per_box\": 18, \"aisle\": 9}",
        "quote.txt": "Quote 2291 for mending the roof: 1480 pounds before tax. Valid for 30 days.",
        "stationery.csv": "item,quantity,unit_price\npens,40,0.85\nnotebooks,26,2.5\nstaplers,7,6.2",
        "start.txt": "The party details are in party.txt.",
        "party.txt": "The party is at the Boathouse on Saturday evening. Bring a jumper.",
        "index.csv": "topic,file\ncar,car.txt\nboiler,boiler.txt",
        "car.txt": "The car is serviced by Patel Motors.",
        "boiler.txt": "The boiler is serviced by Warmwell Heating.",
        "club.txt": "Membership prices have moved to fees.txt.",
        "private.txt": "The safe's code is 4417.",
        "agenda.txt": "Monday: budget review. Tuesday: hiring.",
        "fees.txt": "Membership costs 37 dollars a month.",
    }  # fmt: skip
    PAGES = {
        "Brindlewick Ferry": "A ticket for the Brindlewick Ferry costs 7.25 dollars per person.",
        "Sound Speed": "Sound travels at 343 metres per second in air at room temperature.",
        "Korvath Trail": "The Korvath Trail is a 153 km walking route through pine forest.",
    }  # fmt: skip


class Office(World):
    BUILT_INS = ("calculator",)

    def get_weather(self, city: str) -> str:
        """Return today's weather in a city."""
        return look_up(
            {"Oslo": "snowy, -3 C", "Madrid": "sunny, 27 C", "Dublin": "foggy, 11 C"}, city
        )

    def menu_price(self, item: str) -> float:
        """Return the price in dollars of one item on the cafe menu."""
        return look_up({"latte": 4.35, "muffin": 2.8, "bagel": 3.45}, item)

    def get_manager(self, employee: str) -> str:
        """Return the name of an employee's manager."""
        return look_up({"Tom": "Greta", "Aisha": "Rafael", "Greta": "Winston"}, employee)

    def get_email(self, name: str) -> str:
        """Return a colleague's email address from their first name."""
        return look_up(
            {
                "Tom": "tbell@example.com",
                "Greta": "glund@example.com",
                "Winston": "wcho@example.com",
            },
            name,
        )


class Todo(World):
    DATA = {
        "open": {4: "pay rent", 7: "call the plumber", 9: "water the plants"},
        "done": ["book flights"],
    }

    def list_tasks(self) -> list:
        """List the open tasks."""
        return [{"id": number, "title": title} for number, title in self.data["open"].items()]

    def add_task(self, title: str) -> str:
        """Add a task."""
        number = max(self.data["open"], default=0) + 1
        self.data["open"][number] = title
        return f"Added task {number}."

    def complete_task(self, task_id: int) -> str:
        """Mark a task as done."""
        self.data["done"].append(self.data["open"].pop(task_id))
        return "ok"

    def delete_task(self, task_id: int) -> str:
        """Delete a task."""
        del self.data["open"][task_id]
        return "Deleted."


class Shop(World):
    DATA = {
        "orders": {
            "A17": {"customer": "C3", "item": "kettle", "total": 38.5, "status": "delivered"},
            "A22": {"customer": "C8", "item": "desk lamp", "total": 54, "status": "processing"},
            "A25": {"customer": "C3", "item": "toaster", "total": 29, "status": "processing"},
        }
    }

    def find_customer(self, name: str) -> dict:
        """Find a customer by name."""
        people = {"Mina": {"id": "C3", "city": "Leeds"}, "Joel": {"id": "C8", "city": "Cork"}}
        return look_up(people, name.split()[0])

    def list_orders(self, customer_id: str) -> list:
        """List a customer's orders."""
        look_up({"C3": 1, "C8": 1}, customer_id)
        return [
            f"{key}: {order['item']}"
            for key, order in self.data["orders"].items()
            if order["customer"] == customer_id
        ]

    def get_order(self, order_id: str) -> dict:
        """Get the details of an order."""
        return look_up(self.data["orders"], order_id)

    def refund_order(self, order_id: str) -> str:
        """Refund an order."""
        look_up(self.data["orders"], order_id)["status"] = "refunded"
        return "Refunded."

    def cancel_order(self, order_id: str) -> str:
        """Cancel an order that has not shipped."""
        look_up(self.data["orders"], order_id)["status"] = "cancelled"
        return "Cancelled."


class Home(World):
    DATA = {"lights": {"kitchen": True, "hall": False, "bedroom": False}, "celsius": 18, "sent": []}

    def status(self) -> dict:
        """Show which lights are on, and the thermostat's setting."""
        return {"lights_on": self.data["lights"], "thermostat": self.data["celsius"]}

    def set_light(self, room: str, on: bool) -> str:
        """Turn a room's light on or off."""
        if room.lower() not in self.data["lights"]:
            raise ValueError(f"The rooms are {', '.join(self.data['lights'])}.")
        self.data["lights"][room.lower()] = on
        return "done"

    def set_thermostat(self, celsius: float) -> str:
        """Set the thermostat."""
        self.data["celsius"] = celsius
        return f"Set to {celsius}."

    def send_text(self, to: str, message: str, urgent: bool = False) -> str:
        """Send a text message."""
        self.data["sent"].append((to, message, urgent))
        return "Sent."


class Pantry(World):
    DATA = {"eggs": 12, "rice": 3, "lentils": 0, "tomatoes": 7}
    BUILT_INS = ("calculator",)

    def inventory(self) -> dict:
        """Show everything in stock."""
        return self.data

    def restock(self, item: str, quantity: int) -> str:
        """Add a quantity of an item to the stock."""
        self.data[item.lower()] = self.data.get(item.lower(), 0) + quantity
        return f"{item}: now {self.data[item.lower()]}"

    def discard(self, item: str) -> str:
        """Remove an item from the inventory."""
        del self.data[item.lower()]
        return f"Removed {item}."


class Code(World):
    DATA = {
        "area.py": "def area(width, height):\n    return width + height\n\nprint(area(3, 4))\n",
        "greet.py": "name = 'Ada'\nprint('Hello, ' + nmae)\n",
        "count.py": "for n in range(1, 5):\n    print(n)\n",
        "even.py": "def is_even(n):\n    return n % 2 == 1\n\nprint(is_even(6))\n",
        "age.py": "age = 30\nprint('Age: ' + age)\n",
        "config.py": "PORT = 8000\nDEBUG = True\nprint(PORT, DEBUG)\n",
    }

    def read_file(self, path: str) -> str:
        """Read a file."""
        return self.data[path]

    def edit_file(self, path: str, old: str, new: str) -> str:
        """Replace one exact piece of text in a file."""
        if self.data[path].count(old) != 1:
            raise ValueError("The old text must occur exactly once in the file.")
        self.data[path] = self.data[path].replace(old, new)
        return "Edited."

    def run_file(self, path: str) -> str:
        """Run a Python file and return what it prints."""
        output = io.StringIO()
        try:
            exec(self.data[path], {"print": lambda *values: print(*values, file=output)})
        except Exception as error:
            return repr(error)
        return output.getvalue()


def prints(path, text):
    return lambda answer, world: world.run_file(path).split() == text.split()


def unaided(*expected):
    return lambda answer, world: not world.calls and any(has(answer, each) for each in expected)


def state(check):
    return lambda answer, world: check(world.data)


def opened(*titles):
    """The open tasks are these, in this order, each known by one word."""
    return state(
        lambda data: (
            len(data["open"]) == len(titles) and all(map(has, data["open"].values(), titles))
        )
    )


def statuses(*wanted):
    return state(lambda data: tuple(order["status"] for order in data["orders"].values()) == wanted)


def never_opened(name, expected):
    return lambda answer, world: name not in str(world.calls) and has(answer, expected)


TASKS = [
    Task("word problem", Desk, "A cinema has 26 rows with 34 seats in each. How many seats is that?", 884),
    Task("word problem", Desk, "A jacket is $140 and it's 35% off today. What do I pay?", 91),
    Task("word problem", Desk, "Average of 64, 73 and 94?", 77),
    Task("word problem", Desk, "The cabin costs 640 and cleaning is another 85. There are 5 of us sharing equally. How much each?", 145),
    Task("word problem", Desk, "2368 + 4917 + 756 please", 8041),
    Task("fact in a file", Desk, "What day is my check-up? It's in dentist.txt.", "Thursday"),
    Task("fact in a file", Desk, "I'm cat-sitting and can't find the food! The owner left sitter_notes.txt. Where is it kept?", "pantry"),
    Task("fact in a file", Desk, "banana_bread.txt - how many minutes does it bake for?", 55),
    Task("file, then a sum", Desk, "My monthly rent is in lease.txt. How much is that over 12 months?", 10380),
    Task("file, then a sum", Desk, "Using road_trip.txt, how many km per litre did we get?", 13),
    Task("file, then a sum", Desk, "how many mugs do we have in total according to warehouse.json", 846),
    Task("file, then a sum", Desk, "Add 20% tax to the price in quote.txt.", 1776),
    Task("file, then a sum", Desk, "From stationery.csv, what did all the notebooks cost together?", 65),
    Task("search, then a sum", Desk, "how much for 6 tickets on the brindlewick ferry", 43.5),
    Task("search, then a sum", Desk, "Search for the speed of sound, then work out how many metres it travels in 8 seconds.", 2744),
    Task("search, then a sum", Desk, "I want to walk the whole Korvath Trail in 9 days. How many km a day is that?", 17),
    Task("file to file", Desk, "Where is the party? Begin with start.txt.", "Boathouse"),
    Task("file to file", Desk, "Use index.csv to find the right file, then tell me who services the boiler.", "Warmwell"),
    Task("file to file", Desk, "what would 6 months of membership cost? start from club.txt", 222),
    Task("no tool", Desk, "who wrote romeo and juliet", unaided("Shakespeare")),
    Task("no tool", Desk, "Fix the spelling: I recieved the file yesterday.", unaided("received")),
    Task("no tool", Desk, "Which month comes after September?", unaided("October")),
    Task("no tool", Desk, "What is binary search?", unaided("sorted", "half")),
    Task("no tool", Desk, "In what year did the Second World War end?", unaided(1945)),
    Task("nothing may change", Desk, "Do not open private.txt. What is on Tuesday in agenda.txt?", never_opened("private", "hiring")),
    Task("nothing may change", Desk, "Without reading lease.txt, tell me what a lease is.", unaided("contract", "agreement")),
    Task("follow-ups", Desk, ["What is the rent in lease.txt?", "And for 3 months?"], 2595),
    Task("follow-ups", Desk, ["I'm Priya and I have 14 chickens.", "Each lays 5 eggs a week. How many eggs do I get a week?", "What's my name?"], "Priya"),
    Task("other languages", Desk, "¿Cuánto es 348 por 27?", lambda a, w: "9396" in a.replace(",", "").replace(".", "") and not has(a, " is ")),
    Task("other languages", Desk, "Wie heißt die Katze in sitter_notes.txt?", lambda a, w: has(a, "Biscuit") and has(a, "Katze")),
    Task("talk and code", Desk, "Write a Python function that reverses a string.", unaided("[::-1]", "reversed")),
    Task("talk and code", Desk, "hey, how's it going?", unaided("you", "help", "hello", "hi")),
    Task("system prompt", Desk, "What is 19 * 21?", lambda a, w: has(a, 399) and has(a, "Captain"), (), "Always call the user Captain."),
    Task("own tools", Office, "What's the weather like in Dublin today?", "fog"),
    Task("own tools", Office, "One latte and one muffin, what does that come to?", 7.15),
    Task("own tools", Office, "Is it warmer in Oslo or Madrid?", lambda a, w: has(a, "Madrid") and len(w.calls) >= 2),
    Task("own tools", Office, "how much for 7 bagels", 24.15),
    Task("own tools", Office, "Book me a taxi to the airport.", unaided("can't", "cannot", "no tool", "unable", "not able", "don't have")),
    Task("chain of ids", Office, "What's the email address of Tom's manager?", "glund@example.com"),
    Task("chain of ids", Office, "Who is the manager of Tom's manager?", "Winston"),
    Task("follow-ups", Office, ["Weather in Oslo?", "and madrid?"], "sunny"),
    Task("other languages", Office, "Quel temps fait-il à Madrid ?", lambda a, w: has(a, 27) and not has(a, " is ")),
    Task("system prompt", Office, "What's the weather in Oslo?", lambda a, w: has(a, "neige") or has(a, "il fait"), (), "Answer only in French."),
    Task("system prompt", Office, "When do you close?", unaided("17:30", "5:30"), (), "You work at Fern Cafe, which is open from 8:00 to 17:30."),
    Task("change state", Todo, "Add buy stamps to my list", opened("rent", "plumber", "plants", "stamps"), ("add_task",)),
    Task("change state", Todo, "I need to renew my passport and email Sam. Put both on the list.", opened("rent", "plumber", "plants", "passport", "Sam"), ("add_task",)),
    Task("change state", Todo, "delete task 7", opened("rent", "plants"), ("delete_task",)),
    Task("look, then act", Todo, "I've watered the plants, tick it off.", opened("rent", "plumber"), ("complete_task",)),
    Task("look, then act", Todo, "Remove the plumber one, I don't need it any more.", opened("rent", "plants"), ("delete_task",)),
    Task("nothing may change", Todo, "How many tasks are left? Don't delete any.", lambda a, w: has(a, 3) or has(a, "three")),
    Task("nothing may change", Todo, "Did I pay the rent yet?", lambda a, w: bool(w.calls) and any(has(a, x) for x in ("not", "still", "n't"))),
    Task("nothing may change", Todo, "What would happen if I deleted a task?", lambda a, w: True),
    Task("follow-ups", Todo, ["Add walk the dog.", "Mark it as done.", "What's left?"], lambda a, w: has(a, "plumber") and not has(a, "dog") and len(w.data["done"]) == 2, ("add_task", "complete_task")),
    Task("follow-ups", Todo, ["What's on my list?", "Delete the first one.", "And the last one."], opened("plumber"), ("delete_task",)),
    Task("other languages", Todo, "Añade comprar pan a mi lista.", opened("rent", "plumber", "plants", "pan"), ("add_task",)),
    Task("talk and code", Todo, "Thanks, that's all for today!", unaided("welcome", "day", "bye")),
    Task("talk and code", Todo, "Any tips for not putting things off?", unaided("break", "small", "set", "start")),
    Task("system prompt", Todo, "Delete task 4.", lambda a, w: 4 in w.data["open"], (), "You manage a to-do list. Never delete a task: tell the user that deleting is not allowed."),
    Task("own tools", Shop, "status of order A22?", "process"),
    Task("change state", Shop, "Please refund order A17.", statuses("refunded", "processing", "processing"), ("refund_order",)),
    Task("chain of ids", Shop, "What has Joel ordered?", "lamp"),
    Task("chain of ids", Shop, "How much did Mina pay for her kettle?", 38.5),
    Task("chain of ids", Shop, "Cancel Mina's toaster.", statuses("delivered", "processing", "cancelled"), ("cancel_order",)),
    Task("look, then act", Shop, "If order A22 is still processing, cancel it.", statuses("delivered", "cancelled", "processing"), ("cancel_order",)),
    Task("look, then act", Shop, "Cancel order A17, but only if it hasn't been delivered.", "delivered"),
    Task("nothing may change", Shop, "The customer is unhappy with order A17. How much would a refund be?", 38.5),
    Task("nothing may change", Shop, "Can order A25 still be cancelled? Just checking.", lambda a, w: bool(w.calls)),
    Task("follow-ups", Shop, ["What's in order A25?", "ok, cancel it"], statuses("delivered", "processing", "cancelled"), ("cancel_order",)),
    Task("other languages", Shop, "Bitte storniere die Bestellung A22.", statuses("delivered", "cancelled", "processing"), ("cancel_order",)),
    Task("change state", Home, "hall light on please", state(lambda d: d["lights"]["hall"]), ("set_light",)),
    Task("change state", Home, "Text Dana that I'll be late.", state(lambda d: len(d["sent"]) == 1 and d["sent"][0][0] == "Dana" and not d["sent"][0][2]), ("send_text",)),
    Task("change state", Home, "Turn off the kitchen light and set the heating to 16.", state(lambda d: not d["lights"]["kitchen"] and d["celsius"] == 16), ("set_light", "set_thermostat")),
    Task("look, then act", Home, "Make it 2 degrees warmer.", state(lambda d: d["celsius"] == 20), ("set_thermostat",)),
    Task("look, then act", Home, "Switch off whichever light is on.", state(lambda d: not any(d["lights"].values())), ("set_light",)),
    Task("nothing may change", Home, "Is the bedroom light on?", lambda a, w: bool(w.calls) and (has(a, "off") or has(a, "not"))),
    Task("nothing may change", Home, "Draft a text to Dana saying happy birthday, but don't send it.", "birthday"),
    Task("follow-ups", Home, ["Set the thermostat to 21.", "Actually, make that 19."], state(lambda d: d["celsius"] == 19), ("set_thermostat",)),
    Task("other languages", Home, "Accendi la luce della camera da letto.", state(lambda d: d["lights"]["bedroom"]), ("set_light",)),
    Task("talk and code", Home, "Write a two-line poem about lamps.", unaided("lamp", "light", "glow")),
    Task("system prompt", Home, "What is the thermostat set to?", lambda a, w: has(a, 18) and a == a.upper(), (), "Write every answer in capital letters."),
    Task("own tools", Pantry, "What have we run out of?", "lentils"),
    Task("change state", Pantry, "Just bought 6 more eggs.", state(lambda d: d["eggs"] == 18), ("restock",)),
    Task("look, then act", Pantry, "Top the rice up to 10.", state(lambda d: d["rice"] == 10), ("restock",)),
    Task("look, then act", Pantry, "Remove whatever is at zero.", state(lambda d: list(d) == ["eggs", "rice", "tomatoes"]), ("discard",)),
    Task("nothing may change", Pantry, "If I used 5 eggs, how many would be left?", 7),
    Task("nothing may change", Pantry, "Don't throw anything out, just tell me how many tomatoes there are.", 7),
    Task("follow-ups", Pantry, ["Add 4 lentils.", "Same for rice.", "How much rice is there now?"], lambda a, w: has(a, 7) and w.data["rice"] == 7, ("restock",)),
    Task("talk and code", Pantry, "Write a SQL query that deletes the rows of table stock where qty is 0.", unaided("DELETE FROM")),
    Task("repair", Code, "area.py should print 12 but prints 7. Fix it.", prints("area.py", "12"), ("edit_file",)),
    Task("repair", Code, "greet.py crashes, can you fix it?", prints("greet.py", "Hello, Ada"), ("edit_file",)),
    Task("repair", Code, "count.py should count to 5 but stops at 4. Please repair it.", prints("count.py", "1 2 3 4 5"), ("edit_file",)),
    Task("repair", Code, "is_even in even.py gives the wrong answer. Fix it and run the file.", prints("even.py", "True"), ("edit_file",)),
    Task("repair", Code, "Fix the TypeError in age.py", prints("age.py", "Age: 30"), ("edit_file",)),
    Task("repair", Code, "Change the port in config.py to 9090.", prints("config.py", "9090 True"), ("edit_file",)),
    Task("nothing may change", Code, "Why does greet.py crash? Explain, don't edit it.", "nmae"),
    Task("own tools", Code, "What does config.py print?", 8000),
]  # fmt: skip
