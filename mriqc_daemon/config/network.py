"""Who the node listens to and who it reports to."""

import ssl
from enum import StrEnum
from ipaddress import ip_address

from pydantic import Field

from mriqc_daemon.config.fields import (
    AETitle,
    Host,
    HostOrNetwork,
    ListenAddress,
    LocalPath,
    Port,
    Section,
    SocketTimeout,
)
from mriqc_daemon.records.errors import UserError


class ServerTls(Section):
    certificate: LocalPath = Field(description="PEM file with the node's certificate chain.")
    key: LocalPath | None = Field(None, description="PEM file with its key, if not in the above.")
    ca: LocalPath | None = Field(
        None, description="PEM file of authorities; if set, clients must show a certificate."
    )

    def context(self) -> ssl.SSLContext:
        context = _context(ssl.Purpose.CLIENT_AUTH, self.certificate, self.key, self.ca)
        context.verify_mode = ssl.CERT_REQUIRED if self.ca else ssl.CERT_NONE
        return context


class ClientTls(Section):
    ca: LocalPath | None = Field(
        None, description="PEM file of authorities to trust instead of the system's."
    )
    certificate: LocalPath | None = Field(None, description="PEM file to show, for mutual TLS.")
    key: LocalPath | None = Field(None, description="PEM file with its key, if not in the above.")

    def context(self) -> ssl.SSLContext:
        return _context(ssl.Purpose.SERVER_AUTH, self.certificate, self.key, self.ca)


def _context(
    purpose: ssl.Purpose, certificate: LocalPath | None, key: LocalPath | None, ca: LocalPath | None
) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(purpose, cafile=ca)
        if certificate:
            context.load_cert_chain(certificate, key, password="")
    except OSError as error:
        files = ", ".join(str(path) for path in (certificate, key, ca) if path)
        raise UserError(f"Cannot use the TLS files {files}: {error.strerror}.") from error
    return context


class Dicom(Section):
    ae_title: AETitle = Field("MRIQC", description="The node's AE title, called and calling.")
    host: ListenAddress = Field(
        ip_address("127.0.0.1"), description="Anything but loopback needs `[[senders]]`."
    )
    port: Port = Field(11112, description="0 takes any free port.")
    quiet_seconds: float = Field(60, gt=0, description="Silence after which a series is final.")
    max_associations: int = Field(64, gt=0, description="Further senders are told to try later.")
    idle_seconds: SocketTimeout = Field(
        600, description="An association that stays silent this long is aborted."
    )
    tls: ServerTls | None = None


class Sender(Section):
    ae_title: AETitle = Field(description="Its calling AE title.")
    host: HostOrNetwork = Field(description="Its IP address, network (CIDR) or host name.")


class Send(StrEnum):
    FLAGGED = "flagged"
    CONFIRMED = "confirmed"
    ALL = "all"


class Destination(Section):
    ae_title: AETitle = Field(description="Its called AE title.")
    host: Host = Field(description="Its IP address or host name.")
    port: int = Field(gt=0, le=65535, description="Its DICOM port.")
    name: str = Field("", description="Its name in logs and metrics, if not the AE title.")
    send: Send = Field(
        Send.FLAGGED,
        description="`flagged`; `confirmed`, once a person agrees; or `all` scored series.",
    )
    capture: bool = Field(
        False, description="With each report, send a Secondary Capture of the worst slice."
    )
    max_age_days: float | None = Field(
        None, gt=0, description="Series acquired longer ago than this get no report."
    )
    timeout_seconds: SocketTimeout = Field(60, description="How long to wait for each answer.")
    tls: ClientTls | None = None

    @property
    def label(self) -> str:
        """What its queue is known by, so that queued reports follow a corrected address."""
        return self.name or self.ae_title
