"""What `truth.py` adds to try the interpreter's snapshot."""

import hashlib
import random
import secrets
import time
import uuid

from tfwasm import Context, DataSource, computed

OWN_GENERATOR = random.Random()


class Dice(DataSource):
    rolls: list[str] = computed()

    def read(self, cx: Context) -> "Dice":
        rolls = [random.random(), random.randrange(2**60), OWN_GENERATOR.random(), uuid.uuid4(), secrets.token_hex()]
        return Dice(rolls=[str(roll) for roll in rolls])


def year(date: str) -> int:
    import datetime
    import fractions

    day = datetime.date(*time.strptime(date.encode("utf-16").decode("utf-16"), "%d %b %Y")[:3])
    return int(fractions.Fraction(day.year))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def misbehave(how: str) -> str:
    if how == "date":
        return str(time.time())
    if how == "random":
        return str(random.random())
    return first_word([])


def first_word(words: list[str]) -> str:
    return words[0].upper()  # The traceback ends here.
