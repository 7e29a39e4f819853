"""Ports for servers that cannot be told to choose their own."""

import atexit
import socket


def reserve_port():
    """A loopback port that refuses connections until a server of the test listens on it.

    A socket stays bound to it, so the kernel gives it to no other process, not even while the server is
    restarted. The server can bind it too, because both set SO_REUSEADDR and this one never listens.
    """
    reservation = socket.socket()
    reservation.bind(("127.0.0.1", 0))
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    atexit.register(reservation.close)
    return reservation.getsockname()[1]
