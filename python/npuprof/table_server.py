"""The client of npuprof-tables. src/app/python/table_server.cpp describes the messages."""

from __future__ import annotations

import io
import json
import os
import signal
import socket
import sys
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from npuprof.command import PROGRAM
from npuprof.errors import Error

_SERVER = PROGRAM.with_name("npuprof-tables")
# Servers that we have let go of. One ends only when no forked child uses it, so we never wait.
_released: set[int] = set()
os.register_at_fork(after_in_child=_released.clear)


def _release(requests: socket.socket, pid: int) -> None:
    requests.close()
    _released.add(pid)


def _reap_released() -> None:
    for pid in tuple(_released):
        with suppress(ChildProcessError):
            if os.waitpid(pid, os.WNOHANG)[0] == 0:
                continue
        _released.discard(pid)


def _socket_pair(kind: int) -> tuple[socket.socket, socket.socket]:
    ours, theirs = socket.socketpair(socket.AF_UNIX, kind)
    # The program may have set a default timeout for its own sockets.
    ours.setblocking(True)
    theirs.setblocking(True)
    return ours, theirs


class Reply:
    """`fields` is the reply's line of JSON. The bytes that it describes follow."""

    def __init__(self, stream: io.BufferedIOBase) -> None:
        self._stream = stream
        line = stream.readline()
        if not line.endswith(b"\n"):
            raise EOFError
        self.fields: dict[str, Any] = json.loads(line)
        if "error" in self.fields:
            raise Error(self.fields["error"])

    def read_into(self, buffer: memoryview) -> None:
        if self._stream.readinto(buffer) != len(buffer):
            raise EOFError


class TableServer:
    """A process that reads `path`. It lives as long as this object, here or in a forked child."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        _reap_released()
        self._path = os.fsencode(path)
        # What a job preloads, such as the collector, is not meant for the server.
        environment = {name: text for name, text in os.environb.items() if name != b"LD_PRELOAD"}
        self._requests, theirs = _socket_pair(socket.SOCK_SEQPACKET)
        with theirs:
            # Unlike subprocess before Python 3.10, this does not copy a large job's page tables.
            actions = [(os.POSIX_SPAWN_DUP2, theirs.fileno(), 0)]
            try:
                self._pid = os.posix_spawn(_SERVER, (_SERVER,), environment, file_actions=actions)
            except OSError as error:
                self._requests.close()
                raise Error(f"{_SERVER}: cannot be run: {error.strerror}") from error
        # At exit the system closes the socket, after the handlers that may still want a table.
        weakref.finalize(self, _release, self._requests, self._pid).atexit = False

    @contextmanager
    def ask(self, *words: object) -> Iterator[Reply]:
        message = b"".join(f"{word}\0".encode() for word in words) + self._path
        ours, theirs = _socket_pair(socket.SOCK_STREAM)
        with ours, ours.makefile("rb") as stream:
            try:
                with theirs:
                    number = theirs.fileno().to_bytes(4, sys.byteorder)
                    passed = (socket.SOL_SOCKET, socket.SCM_RIGHTS, number)
                    self._requests.sendmsg([message], [passed], socket.MSG_NOSIGNAL)
                yield Reply(stream)
            except (EOFError, ConnectionError):
                raise Error(
                    f"{os.fsdecode(self._path)}: {_SERVER.name} (process {self._pid}) ended while "
                    "it held this capture; the system may have killed it for lack of memory"
                ) from None

    def ask_first(self, *words: object) -> dict[str, Any]:
        """For the first request. If that is interrupted, nobody needs the server to go on."""
        try:
            with self.ask(*words) as reply:
                return reply.fields
        except KeyboardInterrupt:
            os.kill(self._pid, signal.SIGKILL)
            raise
