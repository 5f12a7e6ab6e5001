"""Where the models run."""

from typing import Literal, Self

from pydantic import Field, SecretStr, model_validator

from mriqc_daemon.config.fields import Host, Section
from mriqc_daemon.config.network import ClientTls


class Broker(Section):
    host: Host = Field(description="The Redis server that remote workers share.")
    port: int = Field(6379, gt=0, le=65535, description="Its port.")
    password: SecretStr | None = Field(None, description="Needed, with TLS, beyond loopback.")
    series_at_once: int = Field(8, gt=0, description="How many series the node has out at a time.")
    timeout_seconds: float = Field(
        10, gt=0, description="With no answer in this time, the node scores a volume itself."
    )
    tls: ClientTls | None = None

    @model_validator(mode="after")
    def _check_privacy(self) -> Self:
        if self.host not in ("localhost", "127.0.0.1", "::1") and not (self.tls and self.password):
            raise ValueError("images are patient data: it needs a password and [worker.broker.tls]")
        return self


class Worker(Section):
    device: Literal["auto", "cpu", "cuda"] = Field(
        "auto", description="`cpu`, `cuda`, or `auto`, which takes CUDA when there is one."
    )
    timeout_seconds: float = Field(
        300, gt=0, description="A worker that takes longer over one series is restarted."
    )
    memory_limit_mb: int = Field(8192, gt=0, description="A worker that takes more is restarted.")
    broker: Broker | None = None
