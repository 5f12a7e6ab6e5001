"""Runs the networks on other machines, through Celery and Redis."""

from collections.abc import Iterator
from contextlib import contextmanager

from mriqc_daemon.records.errors import UserError


@contextmanager
def celery_required() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise UserError("Remote workers need this package's `celery` extra.") from error
