"""The address at which other people reach this server."""

import ipaddress
import os
import socket
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

import psutil

from clusterdeck.components import web
from clusterdeck.compute.engine import config

EVERYWHERE = {"0.0.0.0": socket.AF_INET, "::": socket.AF_INET6}
CONTAINER_FILES = ("/.dockerenv", "/run/.containerenv")
CONTAINER_VARIABLES = ("container", "KUBERNETES_SERVICE_HOST")
# These interfaces lead only to the machine's own containers and virtual machines.
INWARD = (
    "docker",
    "br-",
    "veth",
    "virbr",
    "podman",
    "vmnet",
    "vboxnet",
    "vEthernet (WSL",
    "vEthernet (Default",
)


def _in_container() -> bool:
    return any(map(os.environ.get, CONTAINER_VARIABLES)) or any(
        Path(file).exists() for file in CONTAINER_FILES
    )


def _means_here(host: str | None) -> bool:
    """Whether a name leads each computer to itself."""
    return web.is_loopback(host) or host in EVERYWHERE or (host or "").endswith(".localhost")


def _own_addresses(family: int) -> list[str]:
    up = [name for name, state in psutil.net_if_stats().items() if state.isup and not name.startswith(INWARD)]
    found = psutil.net_if_addrs()
    return [one.address for name in up for one in found.get(name, ()) if one.family == family]


def _on_the_network() -> str | None:
    """A network address on which the server listens, as http://host:port, or None."""
    listening = urlsplit(config.current().listening)
    if not (host := listening.hostname) or _in_container():  # whose addresses and ports are its own
        return None
    for address in _own_addresses(EVERYWHERE[host]) if host in EVERYWHERE else [host]:
        if not (web.is_loopback(address) or ipaddress.ip_address(address).is_link_local):
            return web.origin(address, listening.port or 80)
    return None


def for_others(link: SplitResult) -> tuple[SplitResult, list[str]]:
    """Takes the link in the sharer's browser. Returns the one to hand out, and a warning if it will not work."""
    if config.current().embedded:
        return link, [
            "Others cannot open this link: it lasts as long as the Python session that opened it, on this computer."
        ]
    if web.local_only():
        return link, [
            "Others cannot open this link: Clusterdeck listens on this computer only. "
            "To let them in, restart it with: clusterdeck --host 0.0.0.0"
        ]
    if not _means_here(link.hostname):
        return link, []
    if not (address := config.current().public_url or _on_the_network()):
        return link, [
            "Others cannot open this link: Clusterdeck does not know at which address they reach it. "
            "Open it at that address yourself, or restart it with the address in --url or CLUSTERDECK_URL."
        ]
    public, prefix = urlsplit(address), config.current().prefix
    # The server answers without its prefix too, but a proxy does not.
    path = link.path if f"{link.path}/".startswith(f"{prefix}/") else prefix + link.path
    return link._replace(scheme=public.scheme, netloc=public.netloc, path=path), []
