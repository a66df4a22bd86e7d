"""Both of our clients check the certificate of a Redis with TLS. It is a real one, on loopback."""

import shutil
import subprocess

import pytest
from helpers import Redis

from clusterdeck.compute.engine import remote
from clusterdeck.compute.jobs.back_ends import open_pool
from clusterdeck.compute.problem import Problem


@pytest.fixture(scope="module")
def redis(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl on PATH")
    folder = tmp_path_factory.mktemp("tls")
    command = "openssl req -x509 -newkey rsa:2048 -nodes -out cert -keyout key -subj /CN=tests -addext"
    subprocess.run(
        [*command.split(), "subjectAltName=IP:127.0.0.1"], cwd=folder, check=True, capture_output=True
    )
    with Redis(tls=(folder / "cert", folder / "key")) as redis:
        redis.certificate = folder / "cert"
        yield redis


@pytest.fixture(params=["redis", "celery"])
def ping(request, redis, monkeypatch):
    def ping(host, query):
        url = f"rediss://{host}:{redis.port}/0{query.format(redis.certificate)}"
        monkeypatch.setenv("CLUSTERDECK_REDIS_URL", url)
        if request.param == "redis":
            return remote.client().ping()
        with open_pool().celery.connection_for_write() as connection:
            return connection.channel().client.ping()

    return ping


@pytest.mark.parametrize("host, query", [("127.0.0.1", ""), ("localhost", "?ssl_ca_certs={}")])
def test_an_unknown_signer_or_another_name_is_refused(ping, host, query):
    with pytest.raises(Exception, match="CERTIFICATE_VERIFY_FAILED"):
        ping(host, query)


@pytest.mark.parametrize("query", ["?ssl_ca_certs={}", "?ssl_cert_reqs=none"])
def test_the_host_can_name_the_signer_or_waive_the_check(ping, query):
    assert ping("127.0.0.1", query)


def test_a_page_names_the_certificate_as_the_cause(redis, monkeypatch):
    monkeypatch.setenv("CLUSTERDECK_REDIS_URL", f"rediss://127.0.0.1:{redis.port}/0")
    with pytest.raises(Problem, match="not trusted"), remote.connected() as client:
        client.ping()
