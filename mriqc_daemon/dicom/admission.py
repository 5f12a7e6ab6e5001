"""Who may connect, and what they may send."""

import socket
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import Enum
from ipaddress import IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from pydicom.uid import UID
from pynetdicom import build_context
from pynetdicom.presentation import PresentationContext

from mriqc_daemon.config.network import Sender
from mriqc_daemon.dicom.classes import MR_CLASSES, MR_TRANSFER_SYNTAXES

VERIFICATION = "1.2.840.10008.1.1"


class Refusal(Enum):
    """Each with its words for people."""

    UNKNOWN_SENDER = "its AE title and address are not listed together under [[senders]]"
    WRONG_CALLED_AE = "it called another AE title"
    BUSY = "too many associations are open"
    TLS = "the TLS handshake failed"


# Result, source and reason of the A-ASSOCIATE-RJ (PS3.8 9.3.4).
REJECTIONS = {
    Refusal.UNKNOWN_SENDER: (1, 1, 3),
    Refusal.WRONG_CALLED_AE: (1, 1, 7),
    Refusal.BUSY: (2, 3, 2),
}


def is_listed(address: str, senders: Iterable[Sender]) -> bool:
    """Names come last, so that a dead name server delays no sender that is listed by address."""
    peer = ip_address(address)
    if isinstance(peer, IPv6Address) and peer.ipv4_mapped:
        peer = peer.ipv4_mapped
    hosts = sorted((sender.host for sender in senders), key=lambda host: _literal(host) is None)
    return any(peer in network for host in hosts for network in networks(host))


def networks(host: str) -> Iterator[IPv4Network | IPv6Network]:
    if literal := _literal(host):
        yield literal
    else:
        with suppress(OSError, UnicodeError):  # a name that does not resolve admits nobody
            yield from (ip_network(found[4][0]) for found in socket.getaddrinfo(host, None))


def _literal(host: str) -> IPv4Network | IPv6Network | None:
    with suppress(ValueError):
        return ip_network(host, strict=False)
    return None


def supported_contexts(proposed: Iterable[PresentationContext]) -> list[PresentationContext]:
    """Every storage class that was proposed, private ones too, so that no export aborts."""
    offered: dict[UID, list[UID]] = {}
    for context in proposed:
        if context.abstract_syntax and _is_served(context.abstract_syntax):
            offered.setdefault(context.abstract_syntax, []).extend(context.transfer_syntax)
    contexts = []
    for sop_class, syntaxes in offered.items():
        usable = [syntax for syntax in MR_TRANSFER_SYNTAXES if syntax in syntaxes]
        if sop_class not in MR_CLASSES:
            usable += syntaxes  # it is dropped undecoded
        contexts.append(build_context(sop_class, [*(usable or MR_TRANSFER_SYNTAXES)]))
    return contexts


def _is_served(sop_class: UID) -> bool:
    """Storage commitment is not: the node is no archive."""
    keyword = sop_class.keyword
    is_storage = "Storage" in keyword and "Commitment" not in keyword
    return sop_class == VERIFICATION or is_storage or not keyword
