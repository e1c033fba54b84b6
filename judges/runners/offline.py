"""Keeps a runner off the network."""

import sys

NETWORK_EVENTS = {
    "socket.connect",
    "socket.getaddrinfo",
    "socket.gethostbyaddr",
    "socket.gethostbyname",
    "socket.getnameinfo",
    "socket.sendmsg",
    "socket.sendto",
}

# A loader may catch the exception and go on, so each attempt is also reported with the answer.
attempts: list[str] = []


def forbid_network() -> None:
    def refuse(event: str, arguments: tuple) -> None:
        if event in NETWORK_EVENTS:
            attempts.append(f"{event} {arguments}")
            raise PermissionError(f"a judge must not use the network: {event}")

    sys.addaudithook(refuse)
