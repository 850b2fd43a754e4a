"""Read a move in free text, as typed by a person or written by a model that ignores its schema.

"I can't accept that" contains "accept", so looking for a word is not enough. A move counts only
where a sentence plainly makes it. When in doubt we ask again. That beats a wrong deal.
"""

import re
from dataclasses import dataclass

from mini_agent import split_thinking

MAX_CHARS, MAX_MENTIONS = 20_000, 6  # Of a reply, and of moves in one sentence.


@dataclass(frozen=True)
class Move:
    action: str  # OFFER, COUNTER, ACCEPT or REJECT
    keep: int | None = None  # The speaker's share, in a proposal.


THINKING_TAG = re.compile(r"(?i)<(/?)think(?:ing)?>")  # <think>, or </Thinking>
THINKING_STARTS = re.compile(r"(?=<think>)")
MOVE = re.compile(
    r"\b(?:(?:counter[- ]?)?offer|counter)[: ]+(\d{1,9})(?: *[/,:-] *| +)(\d{1,9})\b"
    r"|\b(accept|reject)\b(?:[: ]+(\d{1,9})[ /]+(\d{1,9})\b)?",
    re.IGNORECASE,
)
LEAD_IN = re.compile(  # What may come before it in the sentence: "So I will", "Final move:".
    r"(?i)(?:^|[,;—]|\w -)\s*(?:(?:so|then|but|and|fine|ok|okay|i|i'll|will|hereby|here|is|my|"
    r"final|opening|move|answer|decision|action|response|alice|bob)\b[: ]*)*$"
)
ENDING = re.compile(  # What may follow it.
    r"(?i)( (your|the|this|that) (offer|proposal|deal))?"
    r"([.!]*$|\s*[,;:(—–-](?!\d)| (because|since|as)\b)"
)
HEDGE = re.compile(
    r"(?i)\?|\b(if|unless|provided|assuming|as long|when|until|or|would|could|might|maybe|"
    r"otherwise|perhaps|next|later|earlier|previously|last time|said|say|example)\b"
)
NOT_MY_WORD = re.compile(  # "I will never, ever, accept." "Come on Bob, accept!"
    r"(?i)(\b(not|never|cannot|refuse|please|come on|you)\b|n't)"
)
SECOND_THOUGHT = re.compile(
    r"(?i)\b(kidding|second thought|scratch that|make that|i meant?|correction|changed my mind)\b"
    r"|\b(actually|wait), |\bonly if\b|\bon (one|the) condition\b"
)


def spoken(text: str) -> str:
    """Remove thinking, wherever it is. Neither the referee nor the opponent may read it."""
    pieces = THINKING_STARTS.split(THINKING_TAG.sub(r"<\1think>", text))
    return " ".join(split_thinking(piece)[1].strip() for piece in pieces).strip()


def parse_move(text: str, offered_to_me: int | None = None, pot: int = 100) -> Move | None:
    """Return the one move that `text` clearly makes, or None."""
    text = re.sub(r"[*_`$#]", "", spoken(text)).replace("’", "'")
    if len(text) > MAX_CHARS:
        return None
    text = re.sub(r": ?\n\s*", ": ", re.sub(r"[^\S\n]+", " ", text))
    moves: set[Move | None] = set()
    rest = []  # The sentences from the first move on. What comes before it is only talk.
    for sentence in map(str.strip, re.split(r"(?<=[.!?]) |(?<=[.!?][\"”]) |\n", text)):
        mentions = list(MOVE.finditer(sentence))
        if len(mentions) > MAX_MENTIONS:
            return None
        for found in mentions:
            if is_made(found, after_a_move=bool(moves)):
                moves.add(to_move(found, offered_to_me, pot))
        if moves:
            rest.append(sentence)
    move, after = moves.pop() if len(moves) == 1 else None, "\n".join(rest)
    if not move or SECOND_THOUGHT.search(after) or contradicts(after, move, offered_to_me, pot):
        return None
    return move


def is_made(found: re.Match[str], after_a_move: bool) -> bool:
    """Tell whether a sentence makes the move that it mentions."""
    before, after, word = found.string[: found.start()], found.string[found.end() :], found[3]
    if HEDGE.search(before) or HEDGE.search(after if word else after[:12]):
        return False
    clause = re.split("[;:—]", before)[-1].rstrip(" ")
    if word and clause.endswith(",") and NOT_MY_WORD.search(clause):
        return False
    if word and not word.isupper() and after.strip(".!"):  # "I reject your view, but..." is talk.
        return False
    if LEAD_IN.search(before[-80:]) and ENDING.match(after):
        return True
    return after_a_move and not word and "your" not in before.lower()  # A change of mind, maybe.


def to_move(found: re.Match[str], offered_to_me: int | None, pot: int) -> Move | None:
    keep, give, word, accepted, conceded = found.groups()
    if not word:
        action = "OFFER" if offered_to_me is None else "COUNTER"
        return Move(action, int(keep)) if int(keep) + int(give) == pot else None
    if offered_to_me is None:
        return None
    if accepted and (int(accepted), int(conceded)) != (offered_to_me, pot - offered_to_me):
        return None
    return Move(word.upper())


def contradicts(text: str, move: Move, offered_to_me: int | None, pot: int) -> bool:
    """Catch words that say the opposite of the move, as in "COUNTER 40 60, so I keep 60"."""
    if move.action != "ACCEPT" and re.search(r"(?i)\bI (will |'ll )?accept (your|the|this)", text):
        return True
    if move.keep is None:
        wants_more = r"(?i)\b(how about|instead|I (counter|propose))\b"
        refuses = r"(?i)\bI (reject|(cannot|can't|won't|will not|do not|don't) accept)\b"
        return bool(
            re.search(wants_more, text) or (move.action == "ACCEPT" and re.search(refuses, text))
        )
    mine = re.findall(
        r"(?i)\bI(?:'ll| will)? (?:keep|take|get|want|need) (?:at least )?(\d{1,9})"
        r"|\b(\d{1,9}) for me\b",
        text,
    )
    yours = re.findall(
        r"(?i)\b(?:you(?:'ll| will)? get|give you) (\d{1,9})|\b(\d{1,9}) (?:for|to) you\b", text
    )
    return any(int(a or b) not in (move.keep, offered_to_me) for a, b in mine) or any(
        int(a or b) != pot - move.keep for a, b in yours
    )


TENS = ["ten", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
UNITS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
SPELLED = re.compile(rf"\b({'|'.join(TENS)})(?:[- ]({'|'.join(UNITS)}))?\b")  # sixty-five
FIGURE = re.compile(r"(\d{1,9}) ?(%|percent)?")  # 70, or 70%
EVEN = re.compile(r"\bhalf\b|\b(evenly|equally)\b|\b(even|equal) (split|share)|down the middle")
AGREES = re.compile(  # "I'll take it", but not "I'll take the 75" or "take it or leave it".
    r"\bi('ll| will)? (accept|agree|(take|settle for) (it|that|the|your)(?! \d| or leave))\b"
    r"|\bit's a deal\b|^deal\b"
)
REFUSES = re.compile(
    r"\b(not|can't|cannot|won't|never) (accept|take)\b|\bi (reject|refuse)\b|no deal"
)


def belies(words: str, move: Move, offered_to_me: int | None, pot: int) -> bool:
    """Tell whether the words beside a chosen move name another split, or the opposite answer."""

    def in_digits(found: re.Match[str]) -> str:
        units = UNITS.index(found[2]) + 1 if found[2] else 0
        return str((TENS.index(found[1]) + 1) * 10 + units)

    text = SPELLED.sub(in_digits, words.lower().replace("’", "'").replace("$", ""))
    if (REFUSES if move.action == "ACCEPT" else AGREES).search(text):
        return True
    mine = offered_to_me if move.action == "ACCEPT" else move.keep
    if mine is None:  # Somebody who walks away has no share to be wrong about.
        return False
    amounts = [int(n) * pot / 100 if percent else int(n) for n, percent in FIGURE.findall(text)]
    amounts += [pot / 2] if EVEN.search(text) else []
    # Their share, the pot and their offer may be named, but only beside one's own share.
    # Alone, any of them would sound like that.
    theirs = [] if offered_to_me is None else [offered_to_me, pot - offered_to_me]
    return bool(amounts) and not {mine} <= {*amounts} <= {mine, pot - mine, pot, *theirs}
