import pytest
from argon2 import PasswordHasher

from mriqc_daemon.web import passwords
from tests.support.exams import Exam
from tests.support.web import site as site


@pytest.fixture(autouse=True)
def cheap_hashing(monkeypatch):
    monkeypatch.setattr(passwords, "HASHER", PasswordHasher(1, 8, 1))


@pytest.fixture
def exam(site):
    return Exam(site.store)
