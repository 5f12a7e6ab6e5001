"""The HTTP side of the node."""

from ipaddress import ip_address

from pydantic import Field

from mriqc_daemon.config.fields import ListenAddress, Port, Section


class Http(Section):
    host: ListenAddress = Field(ip_address("127.0.0.1"), description="The address to listen on.")
    port: Port = Field(8080, description="0 takes any free port.")
