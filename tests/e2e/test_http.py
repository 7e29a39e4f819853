"""Who may ask the HTTP server for what, and clients that behave badly."""

import contextlib
import socket

import pytest


@pytest.fixture
def daemon(site):
    site.configure({"A_B": "true"})
    return site.start_daemon()


def connect(daemon):
    host, port = daemon.url[7:].split(":")
    return socket.create_connection((host, int(port)), timeout=30)


def status_of(daemon, request):
    with connect(daemon) as client, client.makefile("rb") as reply:
        client.sendall(request)
        return int(reply.readline().split()[1])


def test_a_token_closes_every_route_but_metrics_and_the_probes(site):
    site.configure({})
    (site.folder / "token").write_text("t0ken-t0ken \r\n \r\n")
    daemon = site.start_daemon("--token-file", "token")
    assert [daemon.get(route)[0] for route in ("/metrics", "/healthz", "/readyz")] == [200] * 3
    assert [daemon.get(route)[0] for route in ("/", "/nowhere", "/metrics/")] == [401] * 3
    assert daemon.get("/", Authorization="Bearer t0ken")[0] == 401
    assert daemon.get("/", Authorization="Bearer t0ken-t0ken")[0] == 200
    (site.folder / "token").write_text("\n")
    assert "token is empty" in site.refused(2, "daemon", "--token-file", "token")


def test_slow_clients_cannot_starve_metrics_and_are_dropped(daemon):
    with contextlib.ExitStack() as stack:
        slow = [stack.enter_context(connect(daemon)) for _ in range(300)]
        for client in slow[-100:]:
            client.sendall(b"GET /metrics HTTP/1.1\r\nHost: ")
        assert daemon.metric("freshet_database_up") == 1
        assert slow[-1].recv(1) == b""


def test_oversized_and_changing_requests_are_refused(daemon):
    assert status_of(daemon, b"GET /metrics HTTP/1.1\r\nX: " + b"x" * 20_000 + b"\r\n\r\n") == 431
    assert status_of(daemon, b"POST /metrics HTTP/1.1\r\nContent-Length: 9999999999\r\n\r\n") == 405
    assert status_of(daemon, b"\x16\x03\x01 not HTTP\r\n\r\n") == 400
    assert daemon.get("/")[0] == 200


def test_a_taken_port_is_a_clear_refusal(site):
    site.configure({})
    taken = site.start_daemon().url[7:]
    assert f"cannot listen on {taken}: Address already in use" in site.refused(1, "daemon", "--listen", taken)
