"""Keep a worker running on one host: start it, check it, feed it, watch it, and start it again."""

import contextlib
import os
import socket
import subprocess
import sys
import threading
import uuid
from collections import deque
from dataclasses import replace
from typing import IO, cast

from deap_hpo.errors import InputError, RunError
from deap_hpo.execution.hosts import Host
from deap_hpo.execution.scoop import control
from deap_hpo.execution.scoop.ssh import Route, route_to
from deap_hpo.execution.tethered import Tethered

FIRST_PAUSE, LONGEST_PAUSE = 0.25, 120.0  # seconds before another try, doubling while the host stays down
LOGIN_TIME = 120.0  # for ssh, and for Python to start from a slow network disk


class Session(threading.Thread):
    """A thread, so that heartbeats go on however long the search takes between two replies."""

    def __init__(self, host: Host, port: int, setup: control.Setup, parcel: IO[bytes]) -> None:
        super().__init__(name=f"deap-hpo {host.name}", daemon=True)
        self.host = host
        self.address: bytes | None = None  # of the present worker; each start has a new one
        self.has_worked = False
        self.trouble: Exception | None = None  # why the host is out, until a worker there is ready again
        self._port, self._setup, self._parcel = port, setup, parcel
        self._pause = FIRST_PAUSE
        self._link: socket.socket | None = None
        self._closing = threading.Event()

    def run(self) -> None:
        while not self._closing.is_set():
            try:
                self._visit()
            except (InputError, RunError) as refusal:
                self.trouble = refusal
                if not self.has_worked:  # the host answered, and would answer the same again
                    return
            except OSError as error:
                self.trouble = RunError(str(error))
            self._closing.wait(self._pause)
            self._pause = min(2 * self._pause, LONGEST_PAUSE)

    def hang_up(self) -> None:
        self._closing.set()
        if self._link is not None:
            with contextlib.suppress(OSError):
                self._link.shutdown(socket.SHUT_RDWR)

    def _visit(self) -> None:
        """Run one worker for as long as it lasts, and raise the reason that it ended."""
        address = uuid.uuid4().hex
        route = route_to(self.host, self._port, address)
        self._link, far_end = socket.socketpair()
        with self._link as link:
            with far_end:
                worker = Tethered(route.command, stdin=far_end, stdout=far_end, stderr=subprocess.PIPE)
            output = _Output(self.host, cast(IO[bytes], worker.process.stderr))
            try:
                self.address = address.encode()
                with contextlib.suppress(EOFError, ConnectionError), link.makefile("rwb") as stream:
                    self._converse(link, cast(IO[bytes], stream), self._setup_for(address, route), output)
            except TimeoutError:
                raise TimeoutError(f"no sign of life for {link.gettimeout():g} s") from None
            finally:
                self.address = None
                link.close()
                status = worker.end(grace=1)
        raise ConnectionError(output.last_words() or f"its worker ended with status {status}")

    def _converse(
        self, link: socket.socket, stream: IO[bytes], setup: control.Setup, output: _Output
    ) -> None:
        if self._closing.is_set():
            return
        link.settimeout(max(LOGIN_TIME, setup.silence))
        _check_versions(control.receive(stream).get("versions", {}))
        output.show()
        link.settimeout(setup.silence)
        control.send(stream, **vars(setup))
        for offset in range(0, setup.parcel_size, control.CHUNK):
            link.sendall(os.pread(self._parcel.fileno(), control.CHUNK, offset))
        while "error" not in (news := control.receive(stream)):
            if news["ready"]:
                self.has_worked, self.trouble, self._pause = True, None, FIRST_PAUSE
            with contextlib.suppress(ConnectionError):  # its last message may still be on the way
                link.sendall(b".")
        raise (InputError if news["bad_input"] else RunError)(news["error"])

    def _setup_for(self, address: str, route: Route) -> control.Setup:
        setup = replace(self._setup, address=address, endpoint=route.endpoint, scratch=route.scratch)
        if self.host.is_local:
            setup = replace(setup, path=tuple(map(str, sys.path)), sources={})
        return replace(setup, workers=self.host.workers, core_limit=self.host.core_limit)


def _check_versions(theirs: dict[str, str]) -> None:
    for name, ours in control.versions().items():
        if theirs.get(name) != ours:
            raise RunError(f"it has {name} {theirs.get(name)}, and this machine has {ours}")


class _Output(threading.Thread):
    """What ssh and the worker print: kept to explain a failed login, and shown once the worker is there."""

    def __init__(self, host: Host, stream: IO[bytes]) -> None:
        super().__init__(daemon=True)
        self._prefix = "" if host.is_local else f"[{host.name}] "
        self._stream = stream
        self._kept: deque[str] = deque(maxlen=3)
        self._shown = False
        self.start()

    def run(self) -> None:
        with self._stream:
            while line := self._stream.readline(control.CHUNK).decode(errors="replace"):
                if self._shown:
                    with contextlib.suppress(OSError, ValueError):  # nobody is reading our standard error
                        sys.stderr.write(self._prefix + line)
                else:
                    self._kept.append(line.strip())

    def show(self) -> None:
        self._shown = True

    def last_words(self) -> str:
        self.join(1)
        return "" if self._shown else " ".join(self._kept)
