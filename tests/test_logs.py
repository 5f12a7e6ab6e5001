import json
import logging

from mriqc_daemon.logs import JsonFormatter, TextFormatter


def test_a_senders_text_forges_no_line():
    record = logging.makeLogRecord({"msg": "from %s", "args": ("a\nERROR b\x1b[2J",), "series": 7})
    assert TextFormatter().format(record).endswith(r"[series 7] from a\nERROR b\x1b[2J")
    (line,) = JsonFormatter().format(record).splitlines()
    assert json.loads(line)["series"] == 7
