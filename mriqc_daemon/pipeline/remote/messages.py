"""What crosses the broker: pixels and references to models, in MessagePack. No names, no UIDs."""

import ssl
from dataclasses import dataclass
from io import BytesIO
from typing import Any, TypeVar
from urllib.parse import quote

import msgspec
import numpy as np
from celery import Celery

from mriqc_daemon.assessment.panel import Opinion
from mriqc_daemon.config.worker import Broker
from mriqc_daemon.imaging.volume import Volume
from mriqc_daemon.records.acquisition import Anatomy

TASK = "mriqc.judge"

T = TypeVar("T")


@dataclass(frozen=True)
class Question:
    volume: Volume
    anatomy: Anatomy
    needs_baseline: bool
    false_alarm_rate: float
    model_version: str
    baseline_version: str | None
    baseline_files: dict[str, bytes] | None = None
    """Sent only once a worker has said that it lacks them."""


@dataclass(frozen=True)
class Reply:
    model_version: str
    opinion: Opinion | None = None
    """None if the worker has other models, or lacks the baseline."""


def encode(message: Question | Reply) -> bytes:
    return msgspec.msgpack.encode(message, enc_hook=_encode_array)


def decode(encoded: bytes, kind: type[T]) -> T:
    return msgspec.msgpack.decode(encoded, type=kind, dec_hook=_decode_array)


def _encode_array(array: Any) -> Any:
    if isinstance(array, np.generic):
        return array.item()
    np.save(buffer := BytesIO(), array, allow_pickle=False)
    return buffer.getvalue()


def _decode_array(_kind: type, encoded: bytes) -> Any:
    return np.load(BytesIO(encoded), allow_pickle=False)


def celery_app(broker: Broker) -> Celery:
    password = quote(broker.password.get_secret_value(), safe="") if broker.password else ""
    host = f"[{broker.host}]" if ":" in broker.host else broker.host
    url = f"redis{'s' if broker.tls else ''}://:{password}@{host}:{broker.port}/0"
    timeouts = dict.fromkeys(("socket_timeout", "socket_connect_timeout"), broker.timeout_seconds)
    app = Celery("mriqc", broker=url, backend=url, set_as_current=False)
    app.conf.update(
        {f"redis_{name}": seconds for name, seconds in timeouts.items()},
        task_serializer="msgpack",
        result_serializer="msgpack",
        accept_content=["msgpack"],
        task_default_queue="mriqc",
        task_publish_retry=False,
        broker_transport_options={**timeouts, "max_retries": 0},
        broker_connection_max_retries=None,
        result_backend_transport_options={"retry_policy": {"max_retries": 0}},
        result_expires=60,
        worker_prefetch_multiplier=1,
        worker_hijack_root_logger=False,
    )
    if tls := broker.tls:
        tls.context()  # a bad file is an error now
        files = {"ssl_ca_certs": tls.ca, "ssl_certfile": tls.certificate, "ssl_keyfile": tls.key}
        options = {name: str(path) for name, path in files.items() if path}
        checks = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
        app.conf.broker_use_ssl = app.conf.redis_backend_use_ssl = options | checks
    return app
