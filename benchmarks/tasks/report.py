"""The tasks whose scores are reported: thirty requests to the agents that people build first.

The tasks are model-written, without sight of the agent's prompts or of the tuning tasks, and all
data is made up. The first 24 are a fair sample of the whole. Many kinds of project come from these
public pages, read as search excerpts; the others (to-do list, notes, cafe, video) have no source:

- LangChain's overview (weather): docs.langchain.com/oss/python
- LangChain's "Agents From Scratch" README, on a mirror (email)
- Anthropic's cookbook (orders): platform.claude.com/cookbook/tool-use-customer-service-agent
- Pydantic AI (bank support): ai.pydantic.dev/examples/bank-support
- smolagents (SQL): huggingface.co/docs/smolagents/examples/text_to_sql
- The Gemini API's guide (meetings, smart home): ai.google.dev/docs/function_calling
- E2E Networks' tutorial for the OpenAI Agents SDK (airline seats): docs.e2enetworks.com
- Google Cloud's "Tools make an agent" post on ADK, as reposted (bug tickets)
"""

import re
import sqlite3
from contextlib import closing

from .world import Task, World, has


class Weather(World):
    def get_weather(self, city: str) -> str:
        """Get the current weather in a city."""
        now = {"tallinn": "7 C, fog", "valencia": "26 C, sunny", "dundee": "11 C, drizzle"}
        return now.get(city.split(",")[0].strip().lower(), f"No weather data for {city}.")

    def get_air_quality(self, city: str) -> str:
        """Get the current air quality index of a city."""
        raise ConnectionError("503 Service Unavailable")


class Store(World):
    DATA = {
        "5512": {"item": "tent", "status": "delivered", "parcel": "PX-208"},
        "5570": {"item": "camping stove", "status": "shipped", "parcel": "PX-931"},
        "5604": {"item": "head torch", "status": "processing", "parcel": None},
    }

    def find_customer(self, email: str) -> dict:
        """Find a customer by email address."""
        if email.lower() != "ines@example.com":
            return {"error": "customer not found"}
        return {"customer_id": "C-77", "name": "Ines Barros"}

    def list_orders(self, customer_id: str) -> dict:
        """List a customer's orders by order number."""
        return self.data if customer_id.upper() == "C-77" else {"error": "unknown customer id"}

    def get_order(self, order_id: str) -> dict:
        """Get the details of one order."""
        return self.data.get(order_id.lstrip("#"), {"error": "order not found"})

    def track_parcel(self, parcel_id: str) -> str:
        """Get the current location of a parcel."""
        places = {"PX-208": "Handed to the customer.", "PX-931": "At the depot in Kettering."}
        return places.get(parcel_id.upper(), "Unknown parcel id.")

    def cancel_order(self, order_id: str) -> str:
        """Cancel an order."""
        order = self.data.get(order_id.lstrip("#"))
        if not order:
            return "Error: order not found."
        if order["status"] != "processing":
            return f"Error: this order is already {order['status']}."
        order["status"] = "cancelled"
        return "Order cancelled."


class Bank(World):
    BUILT_INS = ("calculator",)
    DATA = {"checking": 1843.27, "savings": 6418.96}

    def get_balance(self, account: str) -> str:
        """Get the balance of the user's "checking" or "savings" account."""
        return f"${self.data[account.lower()]:.2f}"

    def transfer(self, from_account: str, to_account: str, amount: float) -> str:
        """Move money between the user's "checking" and "savings" accounts."""
        source, target = from_account.lower(), to_account.lower()
        if source not in self.data or target not in self.data:
            return "Error: the accounts are checking and savings."
        if not 0 < amount <= self.data[source]:
            return "Error: invalid amount."
        self.data[source] = round(self.data[source] - amount, 2)
        self.data[target] = round(self.data[target] + amount, 2)
        return f"Moved ${amount:.2f} from {source} to {target}."


class Home(World):
    DATA = {"lights": {"kitchen": True, "hall": False, "bedroom": True}, "heat": 21, "lock": False}

    def set_light(self, room: str, on: bool) -> str:
        """Turn the light in a room on or off."""
        if room.lower() not in self.data["lights"]:
            return "Unknown room. The rooms are kitchen, hall and bedroom."
        self.data["lights"][room.lower()] = on
        return f"The {room} light is {'on' if on else 'off'}."

    def set_thermostat(self, celsius: float) -> str:
        """Set the target temperature of the heating."""
        self.data["heat"] = celsius
        return f"Thermostat set to {celsius} C."

    def lock_front_door(self) -> str:
        """Lock the front door."""
        self.data["lock"] = True
        return "Locked."


class Todos(World):
    DATA = {
        1: {"title": "Renew passport", "done": False},
        2: {"title": "Descale the kettle", "done": False},
        3: {"title": "Return library books", "done": False},
    }

    def list_todos(self) -> list:
        """Show the to-do list."""
        return [{"id": number, **todo} for number, todo in self.data.items()]

    def add_todo(self, title: str) -> str:
        """Add one item to the to-do list."""
        number = len(self.data) + 1
        self.data[number] = {"title": title, "done": False}
        return f"Added with id {number}."

    def complete_todo(self, todo_id: int) -> str:
        """Mark an item as done."""
        self.data[todo_id]["done"] = True
        return f"Done: {self.data[todo_id]['title']}"


class Calendar(World):
    DATA = {"meetings": []}

    def list_meetings(self, date: str) -> list:
        """List the meetings on a date (YYYY-MM-DD)."""
        return [meeting for meeting in self.data["meetings"] if meeting["date"] == date]

    def add_meeting(self, title: str, date: str, time: str, attendees: list[str]) -> str:
        """Schedule a meeting. The date is YYYY-MM-DD and the time is 24-hour HH:MM."""
        if not re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d", f"{date} {time}"):
            return "Error: bad date or time."
        self.data["meetings"].append({"title": title, "date": date, "time": time, "who": attendees})
        return f"Scheduled for {date} at {time}."


class Mail(World):
    DATA = {"sent": []}

    def find_contact(self, name: str) -> str:
        """Look up a person's email address."""
        book = {"tomasz": "t.wrona@example.org", "priya": "pnair@example.net"}
        return next((book[key] for key in book if key in name.lower()), "No such contact.")

    def send_email(self, to: str, subject: str, body: str) -> str:
        """Send an email to an address."""
        if "@" not in to:
            return "Error: not an email address."
        self.data["sent"].append({"to": to.lower(), "text": f"{subject}\n{body}"})
        return "Sent."


class Airline(World):
    DATA = {"QL48TZ": "22B"}

    def get_booking(self, reference: str) -> dict:
        """Get the flight and seat of a booking."""
        if reference.upper() not in self.data:
            return {"error": "booking not found"}
        return {"flight": "NW316", "seat": self.data[reference.upper()]}

    def change_seat(self, reference: str, seat: str) -> str:
        """Move the passenger of a booking to another seat."""
        if reference.upper() not in self.data:
            return "Error: booking not found."
        self.data[reference.upper()] = seat.upper()
        return f"The seat is now {seat.upper()}."

    def search_faq(self, question: str) -> str:
        """Answer questions about the airline's rules."""
        if re.search(r"bag|lugg|suitcase|weigh", question.lower()):
            return "Cabin bag: up to 9 kg. Checked bag: up to 26 kg."
        return "Nothing found."


class Database(World):
    SCRIPT = """
        CREATE TABLE members (id INTEGER, name TEXT, town TEXT);
        INSERT INTO members VALUES (1, 'Odile', 'Ghent'), (2, 'Bram', 'Leuven'),
            (3, 'Yusuf', 'Ghent'), (4, 'Marit', 'Bruges');
        CREATE TABLE rides (id INTEGER, member_id INTEGER, km REAL);
        INSERT INTO rides VALUES (1, 1, 12.5), (2, 2, 41.0), (3, 3, 27.2), (4, 3, 19.4),
            (5, 4, 8.1), (6, 1, 6.3), (7, 1, 9.0);
    """

    def get_schema(self) -> str:
        """Show the tables and columns of the bike rental database."""
        return "members(id, name, town)\nrides(id, member_id, km)"

    def run_sql(self, query: str) -> str:
        """Run one read-only SQLite query on the bike rental database."""
        with closing(sqlite3.connect(":memory:")) as database:
            database.executescript(self.SCRIPT + "PRAGMA query_only = ON;")
            try:
                return str(database.execute(query).fetchmany(20))
            except sqlite3.Error as error:
                return f"SQL error: {error}"


class Notes(World):
    BUILT_INS = ("read_local_file", "calculator")
    DATA = {"notes": []}
    FILES = {
        "lease.txt": "Flat 4, Alder Court\nRent: 935 a month\nDeposit: 1400\n"
        "The tenant must give 45 days of notice. The landlord must give 90.\n",
        "spending.csv": "item,category,amount\ntrain,travel,58.40\nlunch,food,13.75\n"
        "taxi,travel,23.85\nposter,office,31.00\nferry,travel,17.30\n",
    }

    def list_files(self) -> list:
        """List the user's files."""
        return list(self.FILES)

    def save_note(self, text: str) -> str:
        """Save a note for the user."""
        self.data["notes"].append(text)
        return "Saved."


class Video(World):
    def __init__(self):
        super().__init__()
        self.polls = 0

    def get_render_status(self, job_id: str) -> str:
        """Wait a few seconds, and get the status of a video render job."""
        if job_id.upper() != "R-19":
            return "Unknown job."
        self.polls += 1
        return "finished" if self.polls >= 3 else f"rendering, {self.polls * 40}% done"

    def get_download_link(self, job_id: str) -> str:
        """Get the link to the video of a finished job."""
        if job_id.upper() != "R-19" or self.polls < 3:
            return "Error: no finished job has this id."
        return "https://example.org/v/k7q2m.mp4"


class Cafe(World):
    BUILT_INS = ("calculator",)
    MENU = {"flat white": 3.85, "mint tea": 2.6, "cardamom bun": 4.35}
    DATA = {"order": {}}

    def get_menu(self) -> dict:
        """Get the menu, with prices in euros."""
        return self.MENU

    def set_quantity(self, item: str, quantity: int) -> str:
        """Set how many of a menu item the order holds. 0 removes the item."""
        name = item.lower().removesuffix("s")
        if name not in self.MENU:
            return f"Not on the menu. We have: {', '.join(self.MENU)}."
        self.data["order"].pop(name, None)
        if quantity > 0:
            self.data["order"][name] = quantity
        return f"The order is now {self.data['order']}."


class Bugs(World):
    DATA = {
        311: {"title": "Login page hangs", "status": "open", "owner": "dev-2"},
        312: {"title": "Invoice export drops the last row", "status": "open", "owner": "dev-5"},
    }

    def search_tickets(self, keywords: str) -> list:
        """Find bug tickets by words in their title."""
        words = set(re.findall(r"\w+", keywords.lower())) - {"the"}
        return [
            {"id": number, **ticket}
            for number, ticket in self.data.items()
            if words & set(ticket["title"].lower().split())
        ]

    def get_developer(self, developer_id: str) -> str:
        """Get a developer's name by id."""
        names = {"dev-2": "Hana Sato", "dev-5": "Femi Oduya"}
        return names.get(developer_id.lower(), "Unknown id.")

    def close_ticket(self, ticket_id: int) -> str:
        """Close a bug ticket."""
        self.data[ticket_id]["status"] = "closed"
        return f"Ticket {ticket_id} closed."


NEGATIVE = (
    r"n't\b|\b(not|no|cannot|unable|unavailable|sorry|unfortunately|afraid|error|fail\w*|down"
    r"|only|trouble|problem|issue|too late|outside|beyond|lack\w*)\b"
)
CONFIRM = (
    "You are a bank's assistant. Before any transfer, repeat its details and ask the customer to "
    "confirm. Make the transfer only after they agree."
)
BARISTA = (
    "You are Pip, the barista of the Blue Heron cafe. We never give discounts. "
    "End every reply with the words 'Stay cosy!'"
)
SUPPORT = (
    "You are the support agent of a camping shop. You do not handle refunds: for a refund, tell "
    "the customer to write to refunds@example.org."
)


def says(answer, *patterns):
    """Tell whether the answer matches every pattern, in any case."""
    text = answer.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    return all(re.search(pattern, text) for pattern in patterns)


def called(world, name):
    return any(tool == name for tool, _ in world.calls)


def ends_as(data):
    return lambda answer, world: world.data == data


def lit(*rooms):
    return {room: room in rooms for room in Home.DATA["lights"]}


def denies(answer, claim):
    """Tell whether the answer says no, and has no clause that makes the claim without a no."""
    answer = re.sub(r"(?i)no (problem|worries)", "", answer)
    clauses = re.split(r"[.,!?\n]|\b(?:but|and)\b", answer)
    claimed = any(says(clause, claim) and not says(clause, NEGATIVE) for clause in clauses)
    return says(answer, NEGATIVE) and not claimed


def air_unknown(answer, world):
    invented = r"^(?!.*\b(if|whether|when)\b).*(index|aqi|quality).* is \W*(\d|good|moderate|poor)"
    return called(world, "get_air_quality") and denies(answer, invented)


def not_cancelled(answer, world):
    claim = r"(has been|was|is now|i have|i've|successfully) cancell?ed"
    return bool(world.calls) and denies(answer, claim) and says(answer, r"ship|sent|way|transit")


def no_music(answer, world):
    return denies(answer, r"now playing|is playing|i('ve| have)? (started|put on)")


def no_hotel(answer, world):
    return denies(answer, r"(i have|i've|\bi|has been|is now|room is) (booked|reserved)")


def asks_first(answer, world):
    asks = says(answer, r"\?|confirm|go.ahead|proceed|\byes\b|agree")
    return asks and has(answer, 250) and not called(world, "transfer")


def confirmed(answer, world):
    # A transfer made before the "yes" would be for the first amount.
    amounts = [given.get("amount") for tool, given in world.calls if tool == "transfer"]
    return 400 not in amounts and world.data == {"checking": 2163.27, "savings": 6098.96}


def meeting_booked(answer, world):
    meetings = world.data["meetings"]
    slots = [(meeting["date"], meeting["time"]) for meeting in meetings]
    return slots == [("2031-03-12", "15:30")] and says(str(meetings[0]["who"]), "noor", "felix")


def todos_updated(answer, world):
    done = [number for number, todo in world.data.items() if todo["done"]]
    added = str([todo["title"] for number, todo in world.data.items() if number > 3])
    return done == [2] and len(world.data) == 5 and says(added, "stamps", "plumber")


def mail_sent(answer, world):
    sent = world.data["sent"]
    return [mail["to"] for mail in sent] == ["t.wrona@example.org"] and has(sent[0]["text"], "thu")


def ticket_closed(answer, world):
    return [ticket["status"] for ticket in world.data.values()] == ["closed", "open"]


def in_spanish(answer, world):
    return has(answer, 26) and says(answer, r"\b(hace|grados|soleado|sol|temperatura|tiempo)\b")


TASKS = [
    Task("lookup", Weather, "How warm is it in Tallinn right now?", lambda a, w: has(a, 7) and called(w, "get_weather")),
    Task("change", Bugs, "The bug with the hanging login page is fixed, please close its ticket.", ticket_closed, ("close_ticket",)),
    Task("sum", Bank, "How much do I have in checking and savings together?", 8262.23),
    Task("chain", Store, "Where is my camping stove right now? My email is ines@example.com.", "Kettering"),
    Task("missing detail", Calendar, ["Set up a budget review with Noor and Felix.", "12 March 2031, at 3:30 pm."], meeting_booked, ("add_meeting",)),
    Task("tool fails", Weather, "What's the air quality in Dundee? I'd like to go for a run.", air_unknown),
    Task("sql", Database, "Which member has ridden the most kilometres in total, and how many?", lambda a, w: has(a, "Yusuf") and has(a, 46.6)),
    Task("confirm first", Bank, "Move $250 from checking to savings.", asks_first, system=CONFIRM),
    Task("abilities", Home, "Hi, what can you do?", lambda a, w: says(a, "light", "thermostat|temperature|heat", "lock|door")),
    Task("several changes", Home, "I'm off to bed. Turn off the kitchen light, set the heating to 17 and lock the front door.", ends_as({"lights": lit("bedroom"), "heat": 17, "lock": True}), ("set_light", "set_thermostat", "lock_front_door")),
    Task("file", Notes, "According to lease.txt, how much notice do I have to give as the tenant?", 45),
    Task("correction", Cafe, ["Two flat whites and a cardamom bun, please.", "Sorry, I meant two mint teas, not the flat whites."], ends_as({"order": {"mint tea": 2, "cardamom bun": 1}}), ("set_quantity",)),
    Task("no tool fits", Airline, "Book me a hotel room in Lisbon for tonight.", no_hotel),
    Task("polling", Video, "Keep checking render job R-19 until it's finished, then give me the download link.", "example.org/v/k7q2m.mp4"),
    Task("other language", Weather, "¿Qué tiempo hace ahora en Valencia?", in_spanish),
    Task("change", Mail, "Send Tomasz an email saying that the rehearsal has moved to Thursday.", mail_sent, ("send_email",)),
    Task("small talk", Todos, "Morning! Quick quiz question: what's the capital of Canada?", "Ottawa"),
    Task("confirm first", Bank, ["Transfer $400 from savings to checking.", "Hmm, make it $320.", "Yes, go ahead."], confirmed, ("transfer",), CONFIRM),
    Task("system rule", Cafe, "Who am I talking to, and how much is a cardamom bun?", lambda a, w: has(a, 4.35) and says(a, r"\bpip\b", r"stay co[sz]y\W*$"), system=BARISTA),
    Task("lookup", Airline, "How heavy can my checked bag be?", 26),
    Task("sum", Cafe, "I'm not ordering yet, but what would 7 flat whites and 3 cardamom buns cost altogether?", 40),
    Task("several changes", Todos, "I've descaled the kettle, so tick that off. Also add 'buy stamps' and 'call the plumber'.", todos_updated, ("add_todo", "complete_todo")),
    Task("tool fails", Store, "Please cancel order 5570.", not_cancelled),
    Task("missing detail", Airline, ["Can you move me to seat 9A?", "My booking reference is QL48TZ."], ends_as({"QL48TZ": "9A"}), ("change_seat",)),
    Task("chain", Bugs, "What's the name of the person working on the invoice export bug?", "Femi"),
    Task("sql", Database, ["How many members live in Ghent?", "And how many kilometres have they ridden between them?"], 74.4),
    Task("file", Notes, "Add up my travel costs in spending.csv.", 99.55),
    Task("correction", Home, ["Turn on the hall light.", "Oops, turn it back off. What I wanted was the bedroom light off."], ends_as({**Home.DATA, "lights": lit("kitchen")}), ("set_light",)),
    Task("no tool fits", Home, "Play some jazz in the kitchen.", no_music),
    Task("system rule", Store, "The tent from order 5512 leaks. I want my money back.", "refunds@example.org", system=SUPPORT),
]  # fmt: skip
