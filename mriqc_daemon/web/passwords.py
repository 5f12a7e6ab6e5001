"""Passwords: choosing one, checking one, and slowing those who guess."""

import threading
import unicodedata
from collections.abc import Hashable
from dataclasses import dataclass

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from mriqc_daemon.records.errors import UserError

MIN_LENGTH = 12
MAX_LENGTH = 256
MIN_DISTINCT_CHARACTERS = 5

FIRST_WAIT_S = 15
LONGEST_WAIT_S = 900
FORGET_AFTER_S = 3600

HASHER = PasswordHasher()
_hashing = threading.Lock()  # each hash takes 64 MB, and verdicts need the cores


def hash_password(password: str) -> str:
    if not MIN_LENGTH <= len(password) <= MAX_LENGTH:
        raise UserError(f"A password has {MIN_LENGTH} to {MAX_LENGTH} characters.")
    if len(set(password)) < MIN_DISTINCT_CHARACTERS:
        raise UserError("That password repeats too few characters. A few words make a good one.")
    with _hashing:
        return HASHER.hash(_normal(password))


def matches(hashed: str | None, password: str) -> bool:
    """As slow with no hash as with one, so that the time tells nothing of who has an account."""
    with _hashing:
        if hashed is None:
            HASHER.hash(password)
            return False
        try:
            return HASHER.verify(hashed, _normal(password))
        except VerificationError:
            return False


def _normal(password: str) -> str:
    """Keyboards differ in how they compose accents."""
    return unicodedata.normalize("NFKC", password)


@dataclass(frozen=True)
class Tries:
    count: int = 0
    last_at: float = 0


class Throttle:
    """After some free tries, each must wait twice as long as the last.

    Counted for a name at an address, and more generously for a name and for an address alone:
    a colleague's slips, or guesses from another desk, should not lock out a console at once.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._tries: dict[Hashable, Tries] = {}

    def admit(self, name: str, address: str, now: float) -> float:
        """Count a try and return 0, or else return the seconds to wait."""
        keys = _free_tries(name, address)
        with self._lock:
            self._tries = {k: t for k, t in self._tries.items() if now - t.last_at < FORGET_AFTER_S}
            wait_s = max(self._open_at(key, free) for key, free in keys.items()) - now
            if wait_s > 0:
                return wait_s
            for key in keys:
                self._tries[key] = Tries(self._tries.get(key, Tries()).count + 1, now)
        return 0

    def forgive(self, name: str, address: str) -> None:
        """The try was right. Other names' wrong tries from this address still count."""
        both, by_name, by_address = _free_tries(name, address)
        with self._lock:
            own = self._tries.pop(both, Tries()).count
            for key in (by_name, by_address):
                tries = self._tries.get(key, Tries())
                self._tries[key] = Tries(max(tries.count - own, 0), tries.last_at)

    def _open_at(self, key: Hashable, free: int) -> float:
        tries = self._tries.get(key, Tries())
        if tries.count < free:
            return 0
        return tries.last_at + min(FIRST_WAIT_S << min(tries.count - free, 10), LONGEST_WAIT_S)


def _free_tries(name: str, address: str) -> dict[Hashable, int]:
    known_as = hash(name.casefold())  # people type passwords there
    return {(known_as, address): 5, known_as: 20, address: 30}
