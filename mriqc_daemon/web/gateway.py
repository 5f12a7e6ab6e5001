"""What happens to a request before Flask sees it: which names and which peers are served."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug import Request
from werkzeug.exceptions import Forbidden, HTTPException, MisdirectedRequest

from mriqc_daemon.config.web import Http, Proxy

SIGNED_ON = "mriqc.signed_on"
MONITORING_PATHS = ("/metrics", "/healthz")


class Gateway:
    def __init__(self, app: WSGIApplication, settings: Http) -> None:
        self._app = app
        self._settings = settings

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        try:
            if environ["PATH_INFO"] not in MONITORING_PATHS:
                self._check_host(environ.get("HTTP_HOST", ""))
                if self._settings.proxy:
                    self._unwrap(environ, self._settings.proxy)
        except HTTPException as refusal:
            return refusal(environ, start_response)
        return self._app(environ, start_response)

    def _check_host(self, header: str) -> None:
        """Any web site can point a name of its own at loopback (DNS rebinding)."""
        url = self._settings.url
        try:
            host = urlsplit(f"//{header}").hostname or ""
        except ValueError:
            host = ""
        is_known = host in ("localhost", url and url.host) or _address(host)
        if self._settings.host.is_loopback and not is_known:
            raise MisdirectedRequest("The node does not go by that name. Set http.url to it.")

    def _unwrap(self, environ: WSGIEnvironment, proxy: Proxy) -> None:
        peer, url = _address(environ.get("REMOTE_ADDR", "")), self._settings.url
        if not (url and peer and any(peer in network for network in proxy.addresses)):
            raise Forbidden(f"These pages are served at {url}")
        headers = Request(environ, populate_request=False).headers
        # Only the last address is the proxy's own word.
        client = _address(headers.get("X-Forwarded-For", "").rpartition(",")[2].strip())
        environ["REMOTE_ADDR"] = str(client or peer)
        environ["wsgi.url_scheme"], environ["HTTP_HOST"] = urlsplit(str(url))[:2]
        if proxy.user_header:
            name = headers.get(proxy.user_header, "")
            environ[SIGNED_ON] = name.encode("latin-1").decode(errors="replace").strip()


def _address(text: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(text)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
