"""Log lines, as text or JSON. Pass `extra={"series": id}` to say which series one is about."""

import json
import logging
import warnings
from datetime import datetime


class TextFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802
        series = f"[series {record.series}] " if hasattr(record, "series") else ""
        return f"{_time(record)} {record.levelname:<7} {series}{printable(record.message)}"


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": _time(record),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            "series": getattr(record, "series", None),
            "traceback": self.formatException(record.exc_info) if record.exc_info else None,
        }
        return json.dumps({key: value for key, value in line.items() if value is not None})


def configure_logging(*, as_json: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter() if as_json else TextFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("mriqc_daemon").setLevel(logging.INFO)
    silence_libraries()


def silence_libraries() -> None:
    """Their messages quote header values, and so names and IDs."""
    for name in ("pydicom", "pynetdicom", "highdicom", "nibabel.global"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    # A sweep that overruns its interval is by design.
    logging.getLogger("apscheduler").setLevel(logging.ERROR)
    warnings.simplefilter("ignore")


def printable(text: str) -> str:
    """With control characters escaped, so that it can forge no line and steer no terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _time(record: logging.LogRecord) -> str:
    return datetime.fromtimestamp(record.created).astimezone().isoformat(timespec="milliseconds")
