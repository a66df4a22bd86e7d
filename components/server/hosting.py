"""From the options of the command to the configuration of a server."""

import ipaddress
import os
import re
import socket
from argparse import Namespace
from dataclasses import replace
from urllib.parse import urlsplit

from clusterdeck.components import web
from clusterdeck.compute.engine import config
from clusterdeck.compute.engine.config import Config
from clusterdeck.compute.problem import Problem


def hosting(options: Namespace) -> Config:
    """The configuration that the command's options ask for. Raises a Problem if they cannot be had."""
    address, given = _free_address(options.host, options.port), config.current()
    shared = options.public or not ipaddress.ip_address(address).is_loopback
    url, prefix = options.url or given.public_url, options.prefix or ""
    if url:
        prefix = _public_path(url, prefix, shared)
    if not re.fullmatch(r"[\w/-]*", prefix, re.ASCII):
        raise Problem("A prefix may hold only letters, digits, - _ and /.")
    return replace(
        given,
        shared=shared,
        listening=web.origin(address, options.port),
        public_url=url,
        prefix=f"/{prefix.strip('/')}".rstrip("/"),
        takes_uploads=not options.no_uploads,
        upload_days=7 if options.public and given.upload_days is None else given.upload_days,
    )


def _public_path(url: str, prefix: str, shared: bool) -> str:
    """Check the public address against the other options. Returns the prefix, which may be the address's path."""
    if not re.fullmatch(r"https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:\d+)?(/[^?#]*)?", url):
        raise Problem(f"{url} is not a web address.", "Give --url or CLUSTERDECK_URL as https://example.org.")
    if not shared:
        raise Problem(
            f"Nobody could reach Clusterdeck at {url}.", "Add --public behind a proxy, or else --host."
        )
    path = urlsplit(url).path.strip("/")
    if path and prefix and path != prefix.strip("/"):
        raise Problem(f"The path of {url} is not the prefix, {prefix}.", "Give only one of the two.")
    return path or prefix


def _free_address(host: str, port: int) -> str:
    """granian would share a busy port with its owner, so try it first."""
    if not 0 < port < 65536:
        raise Problem(f"There is no port {port}.", "Choose one from 1 to 65535.")
    try:
        family, _, _, _, address = socket.getaddrinfo(
            host, port, socket.AF_INET6 if ":" in host else socket.AF_INET
        )[0]
        socket.create_server((str(address[0]), port), family=family).close()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.args[-1]
        raise Problem(
            f"Cannot listen on {host}:{port}: {cause}.", "Choose another --port or --host."
        ) from error
    return str(address[0])
