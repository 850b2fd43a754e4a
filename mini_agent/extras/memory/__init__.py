"""Long-term memory: notes that outlast the process, and are found by meaning.

    agent = MiniAgent(tools=Memory("notes.db").tools)

An embedding model turns a text into a vector, so that texts of like meaning point the same way.
"My cat is called Miso" and "my pet's name" share no word that matters, but their vectors are
close. To recall is to embed the query and take the nearest notes. The database is SQLite with
sqlite-vec, whose transactions keep the file whole through a kill or a second process.
"""

import math
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from ...agent import AgentError, Tool, failure, hide_keys
from .._shared.optional import needs
from . import embedding

with needs("memory"):
    import apsw  # Python's own sqlite3 often cannot load extensions.
    from sqlite_vec import loadable_path, serialize_float32

Embed = Callable[[str], Sequence[float]]
APPLICATION_ID, VERSION = 0x4D416D6D, 1  # They go in the file's header.
PROBE = "The quick brown fox jumps over the lazy dog."
MAX_NOTE_CHARS = 2000
TABLES = f"""
    PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION};
    CREATE TABLE notes (id INTEGER PRIMARY KEY AUTOINCREMENT, text TEXT UNIQUE, vector BLOB);
    CREATE TABLE model (probe BLOB); INSERT INTO model VALUES (?)"""


class Memory:
    """A file of notes. `embed` is any function from a text to a list of floats."""

    def __init__(self, path: str | Path, embed: Embed = embedding.embed) -> None:
        self.path, self.embed = Path(path).resolve(), embed
        self.tools = [Tool.of(method) for method in (self.remember, self.recall, self.forget)]
        if self.path.exists() and 0 < self.path.stat().st_size < 512:  # SQLite may see it as empty.
            raise AgentError(f"{path} is not a MiniAgent memory.")
        # Two models' vectors can't be compared. We know a model by its vector for one sentence.
        ours = self.embed(PROBE)
        with self._database() as database:
            database.execute("BEGIN IMMEDIATE")
            if not database.execute("SELECT count(*) FROM sqlite_master").get:
                database.execute(TABLES, (serialize_float32(ours),))
            header = database.pragma("application_id"), database.pragma("user_version")
            if header != (APPLICATION_ID, VERSION):
                raise AgentError(f"{path} is not a MiniAgent memory of version {VERSION}.")
            theirs = array("f", database.execute("SELECT * FROM model").get)
            database.execute("COMMIT")
        if len(theirs) != len(ours) or math.dist(theirs, ours) > 0.05 * math.hypot(*ours):
            raise AgentError(f"{path} is from another embedding model. Use that, or a new file.")

    def remember(self, fact: str) -> str:
        """Save a fact that the user tells you, as a whole sentence."""
        if not 0 < len(fact := hide_keys(fact.strip())) <= MAX_NOTE_CHARS:
            return failure(f"a fact must be 1 to {MAX_NOTE_CHARS} characters long.")
        row = (fact, serialize_float32(self.embed(fact)))
        with self._database() as database:
            database.execute("INSERT OR IGNORE INTO notes (text, vector) VALUES (?, ?)", row)
        return f"Saved: {fact}"

    def recall(self, question: str, how_many: int = 5) -> str:
        """Search the saved facts about the user. Call it for any question with "my" or "I"."""
        order = "vec_distance_cosine(vector, ?) NULLS LAST"
        values, remarks = [serialize_float32(self.embed(question))], []
        if self.embed is embedding.embed and not embedding.can_read(question):
            order, values = "id DESC", []
            remarks.append("[The search cannot read this script. These are just the newest notes.]")
        with self._database() as database:
            select = f"SELECT id, text FROM notes ORDER BY {order} LIMIT ?"
            rows = database.execute(select, (*values, max(how_many, 1))).fetchall()
            left = database.execute("SELECT count(*) FROM notes").get - len(rows)
        if left:
            remarks.append(f"[{left} more saved. Raise how_many to see more.]")
        notes = [f"Note {number}: {text}" for number, text in rows]
        return "\n".join(notes + remarks) if notes else "Nothing is saved."

    def forget(self, note_number: int) -> str:
        """Delete a saved fact, by the number that recall shows for it."""
        with self._database() as database:
            database.pragma("secure_delete", True)
            delete = "DELETE FROM notes WHERE id = ? RETURNING text"
            text = database.execute(delete, (note_number,)).get
        if not text:
            return failure(f"there is no note {note_number}. Use recall.")
        return f"Forgot: {text}"

    @contextmanager
    def _database(self) -> Iterator[apsw.Connection]:
        try:
            with closing(apsw.Connection(str(self.path))) as database:
                database.set_busy_timeout(30_000)  # Wait for another process's write to end.
                database.enable_load_extension(True)
                database.load_extension(loadable_path())
                yield database
        except apsw.Error as error:
            raise AgentError(f"Cannot use {self.path} as a memory: {error}.") from error
