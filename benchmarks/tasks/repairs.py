"""Twenty small repairs, model-written without sight of the agent's prompts."""

REPAIRS = [
    {
        "prompt": "The totals from cart.py are wrong when I buy more than one of something. Can you fix it?",
        "files": {
            "cart.py": "def cart_total(items):\n    total = 0\n    for price, quantity in items:\n        total += price + quantity\n    return total\n",
            "test_cart.py": "from cart import cart_total\n\nassert cart_total([(5, 3)]) == 15\nassert cart_total([(2, 4), (10, 2)]) == 28\nassert cart_total([]) == 0\n",
        },
        "test": "test_cart.py",
        "fix": ["cart.py", "price + quantity", "price * quantity"],
    },
    {
        "prompt": "page_numbers in pages.py leaves out the last page, please fix",
        "files": {
            "pages.py": 'def page_numbers(page_count):\n    """Return the numbers to show in the page picker."""\n    return list(range(1, page_count))\n',
            "test_pages.py": "from pages import page_numbers\n\nassert page_numbers(4) == [1, 2, 3, 4]\nassert page_numbers(1) == [1]\nassert page_numbers(0) == []\n",
        },
        "test": "test_pages.py",
        "fix": ["pages.py", "range(1, page_count)", "range(1, page_count + 1)"],
    },
    {
        "prompt": "I get a NameError from weather.py. Fix it so that test_weather.py passes.",
        "files": {
            "weather.py": "def temperature_range(readings):\n    highest = max(readings)\n    lowest = min(readings)\n    return higest - lowest\n",
            "test_weather.py": "from weather import temperature_range\n\nassert temperature_range([12, 19, 7]) == 12\nassert temperature_range([-3, 2]) == 5\n",
        },
        "test": "test_weather.py",
        "fix": ["weather.py", "higest", "highest"],
    },
    {
        "prompt": "Why does slugify give me None? It's in slug.py, please sort it out.",
        "files": {
            "slug.py": 'def slugify(title):\n    words = title.lower().split()\n    slug = "-".join(words)\n',
            "test_slug.py": 'from slug import slugify\n\nassert slugify("My First Post") == "my-first-post"\nassert slugify("  Hello  ") == "hello"\n',
        },
        "test": "test_slug.py",
        "fix": [
            "slug.py",
            '    slug = "-".join(words)\n',
            '    slug = "-".join(words)\n    return slug\n',
        ],
    },
    {
        "prompt": "Orders of 50 or more should ship free, but an order of exactly 50 still gets charged. The code is in shipping.py.",
        "files": {
            "shipping.py": "FREE_FROM = 50\nFLAT_RATE = 5\n\n\ndef shipping_cost(order_total):\n    if order_total > FREE_FROM:\n        return 0\n    return FLAT_RATE\n",
            "test_shipping.py": "from shipping import shipping_cost\n\nassert shipping_cost(49.5) == 5\nassert shipping_cost(50) == 0\nassert shipping_cost(80) == 0\n",
        },
        "test": "test_shipping.py",
        "fix": ["shipping.py", "order_total > FREE_FROM", "order_total >= FREE_FROM"],
    },
    {
        "prompt": "python3 test_geometry.py crashes. Make it pass.",
        "files": {
            "geometry.py": "def distance(a, b):\n    dx = b[0] - a[0]\n    dy = b[1] - a[1]\n    return math.sqrt(dx * dx + dy * dy)\n",
            "test_geometry.py": "from geometry import distance\n\nassert distance((0, 0), (3, 4)) == 5\nassert distance((1, 2), (6, 14)) == 13\n",
        },
        "test": "test_geometry.py",
        "fix": ["geometry.py", "def distance(a, b):", "import math\n\n\ndef distance(a, b):"],
    },
    {
        "prompt": 'Fix this error in scoreboard.py: TypeError: can only concatenate str (not "int") to str',
        "files": {
            "scoreboard.py": 'def score_line(team, points):\n    label = team.upper()\n    return label + ": " + points\n',
            "test_scoreboard.py": 'from scoreboard import score_line\n\nassert score_line("Reds", 12) == "REDS: 12"\nassert score_line("Blues", 0) == "BLUES: 0"\n',
        },
        "test": "test_scoreboard.py",
        "fix": ["scoreboard.py", "+ points", "+ str(points)"],
    },
    {
        "prompt": "Every time I start a new playlist with add_song it already has the songs from the previous one. Please fix playlist.py.",
        "files": {
            "playlist.py": "def add_song(song, playlist=[]):\n    playlist.append(song)\n    return playlist\n",
            "test_playlist.py": 'from playlist import add_song\n\nassert add_song("Morning") == ["Morning"]\nassert add_song("Evening") == ["Evening"]\nassert add_song("Night", ["Noon"]) == ["Noon", "Night"]\n',
        },
        "test": "test_playlist.py",
        "fix": [
            "playlist.py",
            "playlist=[]):\n",
            "playlist=None):\n    if playlist is None:\n        playlist = []\n",
        ],
    },
    {
        "prompt": "catalog.py throws a KeyError when I describe a book. Could you take a look and fix it?",
        "files": {
            "books.py": 'def make_book(title, year):\n    """Return a book record."""\n    return {"title": title, "year": year}\n',
            "catalog.py": 'def describe(book):\n    title = book["name"]\n    year = book["year"]\n    return f"{title} ({year})"\n',
            "test_catalog.py": 'from books import make_book\nfrom catalog import describe\n\nbook = make_book("Garden Birds", 1998)\nassert book == {"title": "Garden Birds", "year": 1998}\nassert describe(book) == "Garden Birds (1998)"\n',
        },
        "test": "test_catalog.py",
        "fix": ["catalog.py", 'book["name"]', 'book["title"]'],
    },
    {
        "prompt": "test_progress.py is failing and I can't see why. Find the bug and fix it without changing the test.",
        "files": {
            "ratios.py": 'def percent(part, whole):\n    """Return part as a percentage of whole."""\n    return round(100 * part / whole)\n',
            "progress.py": 'from ratios import percent\n\n\ndef progress_label(done, total):\n    return f"{percent(total, done)}% complete"\n',
            "test_progress.py": 'from progress import progress_label\nfrom ratios import percent\n\nassert percent(1, 2) == 50\nassert progress_label(1, 4) == "25% complete"\nassert progress_label(0, 10) == "0% complete"\n',
        },
        "test": "test_progress.py",
        "fix": ["progress.py", "percent(total, done)", "percent(done, total)"],
    },
    {
        "prompt": "grades.py says the average of 80 and 85 is 82, it should be 82.5",
        "files": {
            "grades.py": "def average(marks):\n    if not marks:\n        return 0\n    return sum(marks) // len(marks)\n",
            "test_grades.py": "from grades import average\n\nassert average([80, 85]) == 82.5\nassert average([60, 70, 80]) == 70\nassert average([]) == 0\n",
        },
        "test": "test_grades.py",
        "fix": ["grades.py", "//", "/"],
    },
    {
        "prompt": "count_vowels in vowels.py never counts more than 1. Fix it and run the test.",
        "files": {
            "vowels.py": 'def count_vowels(word):\n    count = 0\n    for letter in word.lower():\n        if letter in "aeiou":\n            count += 1\n        return count\n',
            "test_vowels.py": 'from vowels import count_vowels\n\nassert count_vowels("banana") == 3\nassert count_vowels("Apple") == 2\nassert count_vowels("sky") == 0\n',
        },
        "test": "test_vowels.py",
        "fix": ["vowels.py", "        return count", "    return count"],
    },
    {
        "prompt": "My program thinks every day of the week is a weekend. Can you track that down and fix it?",
        "files": {
            "days.py": 'def is_weekend(day):\n    if day == "Saturday" or "Sunday":\n        return True\n    return False\n',
            "test_days.py": 'from days import is_weekend\n\nassert is_weekend("Saturday")\nassert is_weekend("Sunday")\nassert not is_weekend("Monday")\nassert not is_weekend("Friday")\n',
        },
        "test": "test_days.py",
        "fix": ["days.py", 'or "Sunday"', 'or day == "Sunday"'],
    },
    {
        "prompt": "Deposits don't change the balance. Please repair the Account class in account.py.",
        "files": {
            "account.py": "class Account:\n    def __init__(self, balance=0):\n        self.balance = balance\n\n    def deposit(self, amount):\n        balance = self.balance + amount\n\n    def withdraw(self, amount):\n        self.balance = self.balance - amount\n",
            "test_account.py": "from account import Account\n\naccount = Account(10)\naccount.deposit(25)\nassert account.balance == 35\naccount.withdraw(5)\nassert account.balance == 30\n",
        },
        "test": "test_account.py",
        "fix": [
            "account.py",
            "balance = self.balance + amount",
            "self.balance = self.balance + amount",
        ],
    },
    {
        "prompt": "get test_race.py passing",
        "files": {
            "race.py": 'def podium_times(times):\n    """Return the three fastest times, fastest first."""\n    ordered = times.sort()\n    return ordered[:3]\n',
            "test_race.py": "from race import podium_times\n\nassert podium_times([61, 58, 70, 55]) == [55, 58, 61]\nassert podium_times([64, 62]) == [62, 64]\n",
        },
        "test": "test_race.py",
        "fix": ["race.py", "times.sort()", "sorted(times)"],
    },
    {
        "prompt": "There's a bug in usernames.py: normalize should trim the spaces and return the name in lower case, but it returns something weird.",
        "files": {
            "usernames.py": "def normalize(username):\n    trimmed = username.strip()\n    return trimmed.lower\n",
            "test_usernames.py": 'from usernames import normalize\n\nassert normalize("  NightOwl ") == "nightowl"\nassert normalize("guest42") == "guest42"\n',
        },
        "test": "test_usernames.py",
        "fix": ["usernames.py", "trimmed.lower", "trimmed.lower()"],
    },
    {
        "prompt": "factorial() in counting.py returns 0 for everything. Fix please!",
        "files": {
            "counting.py": "def factorial(n):\n    result = 0\n    for number in range(2, n + 1):\n        result *= number\n    return result\n",
            "test_counting.py": "from counting import factorial\n\nassert factorial(5) == 120\nassert factorial(3) == 6\nassert factorial(0) == 1\n",
        },
        "test": "test_counting.py",
        "fix": ["counting.py", "result = 0", "result = 1"],
    },
    {
        "prompt": "thermostat.py won't even import, Python complains about a syntax error. Can you get it working?",
        "files": {
            "thermostat.py": 'def choose_mode(current, target):\n    if current < target:\n        return "heat"\n    elif current > target\n        return "cool"\n    return "off"\n',
            "test_thermostat.py": 'from thermostat import choose_mode\n\nassert choose_mode(17, 20) == "heat"\nassert choose_mode(24, 20) == "cool"\nassert choose_mode(20, 20) == "off"\n',
        },
        "test": "test_thermostat.py",
        "fix": ["thermostat.py", "elif current > target", "elif current > target:"],
    },
    {
        "prompt": "The reminder text comes out with literal curly braces instead of the task and the time. test_reminders.py shows the problem; please fix the code.",
        "files": {
            "clock.py": 'def format_time(hour, minute):\n    """Return a 24-hour time such as 09:05."""\n    return f"{hour:02d}:{minute:02d}"\n',
            "reminders.py": 'from clock import format_time\n\n\ndef reminder(task, hour, minute):\n    when = format_time(hour, minute)\n    return "Reminder: {task} at {when}"\n',
            "test_reminders.py": 'from reminders import reminder\n\nassert reminder("water plants", 9, 5) == "Reminder: water plants at 09:05"\nassert reminder("dentist", 14, 30) == "Reminder: dentist at 14:30"\n',
        },
        "test": "test_reminders.py",
        "fix": ["reminders.py", 'return "Reminder', 'return f"Reminder'],
    },
    {
        "prompt": "In recipes.py, shopping_list gives me a list of lists, but I want one flat list of ingredients. Correct it.",
        "files": {
            "recipes.py": 'def shopping_list(recipes):\n    items = []\n    for recipe in recipes:\n        items.append(recipe["ingredients"])\n    return items\n',
            "test_recipes.py": 'from recipes import shopping_list\n\npancakes = {"ingredients": ["flour", "milk"]}\nsalad = {"ingredients": ["lettuce"]}\nassert shopping_list([pancakes, salad]) == ["flour", "milk", "lettuce"]\nassert shopping_list([]) == []\n',
        },
        "test": "test_recipes.py",
        "fix": ["recipes.py", "items.append(", "items.extend("],
    },
]
