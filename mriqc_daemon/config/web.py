"""The HTTP side of the node."""

from ipaddress import ip_address
from typing import Self

from pydantic import Field, HttpUrl, IPvAnyNetwork, model_validator

from mriqc_daemon.config.fields import ListenAddress, Port, Section
from mriqc_daemon.config.network import ServerTls
from mriqc_daemon.records.accounts import Role


class Proxy(Section):
    addresses: list[IPvAnyNetwork] = Field(
        min_length=1, description="Its IP addresses or networks (CIDR). Only they get pages."
    )
    user_header: str | None = Field(
        None,
        pattern=r"^[A-Za-z0-9-]+$",
        description="The header in which it names the person it has signed on, if it does.",
    )
    default_role: Role | None = Field(
        None, description="For a person it names who has no account. Unset, they are refused."
    )


class Http(Section):
    host: ListenAddress = Field(
        ip_address("127.0.0.1"), description="Anything but loopback needs `tls` or `proxy`."
    )
    port: Port = Field(8080, description="0 takes any free port.")
    url: HttpUrl | None = Field(
        None, description="The address people type, for printed links. A proxy needs it."
    )
    idle_minutes: float = Field(
        60, gt=0, description="A login ends after this long without a key press, click or touch."
    )
    flag_hours: float = Field(
        12, gt=0, description="An unanswered flag stops asking for an answer after this long."
    )
    tls: ServerTls | None = None
    proxy: Proxy | None = None

    @model_validator(mode="after")
    def _check_exposure(self) -> Self:
        if not (self.host.is_loopback or self.tls or self.proxy):
            raise ValueError(
                f"host {self.host} is not loopback, so it needs [http.tls] or [http.proxy]"
            )
        if self.url and (self.url.path != "/" or self.url.query or self.url.username):
            raise ValueError("url must be a scheme, a host and perhaps a port, with no path")
        if self.proxy and not (
            self.url and (self.url.scheme == "https" or self.url.host in ("localhost", "127.0.0.1"))
        ):
            raise ValueError("a proxy needs url, the https:// address that people type")
        return self

    @property
    def is_encrypted(self) -> bool:
        """As browsers see it."""
        return self.url.scheme == "https" if self.url and self.proxy else bool(self.tls)
