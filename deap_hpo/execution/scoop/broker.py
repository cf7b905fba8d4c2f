"""SCOOP's broker, closed to strangers and turned by its caller instead of a thread."""

import contextlib
import logging
import math
from collections import defaultdict, deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import zmq
from scoop.broker import brokerzmq
from zmq.auth.thread import ThreadAuthenticator

DOMAIN = "deap_hpo"
ORIGIN = b"origin"  # the driver's address; SCOOP calls the process that submits tasks the origin


@dataclass(frozen=True)
class Keys:
    """What a worker needs to prove itself to the broker, and to recognise it. New for every run."""

    broker_public: str
    worker_public: str
    worker_secret: str

    def callback(self, _domain: str, key: bytes) -> bool:
        """Tell ZeroMQ's authenticator whether a peer that holds `key` may come in."""
        return key == self.worker_public.encode()


def open_socket(context: zmq.Context, kind: int) -> zmq.Socket:
    socket = context.socket(kind)
    socket.linger = 0
    socket.hwm = 0  # never drop or block: there is at most one task for each slot
    return socket


class Broker(brokerzmq.Broker):
    """Gives each task to a worker that has asked for one, and routes the replies to the origin."""

    def __init__(self) -> None:
        # Only what `run` needs: the base class would also bind open ports and reset the caller's logging.
        self.debug = False
        self.logger = logging.getLogger("scoop.broker")
        self.available_workers: deque[bytes] = deque()  # a worker's address, once for each free slot
        self.unassigned_tasks: deque[tuple[bytes, bytes]] = deque()
        self.assigned_tasks: defaultdict[bytes, set[bytes]] = defaultdict(set)

        public, secret = zmq.curve_keypair()
        self.keys = Keys(public.decode(), *(key.decode() for key in zmq.curve_keypair()))
        self.context = zmq.Context()
        self._authenticator = ThreadAuthenticator(self.context)
        self._authenticator.start()
        self._authenticator.configure_curve_callback(DOMAIN, self.keys)

        self._router = open_socket(self.context, zmq.ROUTER)
        self._router.curve_secretkey, self._router.curve_server = secret, True
        self._router.zap_domain = DOMAIN.encode()
        self._router.bind("tcp://127.0.0.1:*")
        self.port = int(self._router.get_string(zmq.LAST_ENDPOINT).rpartition(":")[2])
        self._router.bind("inproc://broker")
        self.task_socket = _UntilIdle(self._router)

        self._origin = open_socket(self.context, zmq.DEALER)
        self._origin.identity = ORIGIN
        self._origin.connect("inproc://broker")

    def submit(self, task_id: bytes, task: bytes) -> None:
        self._origin.send_multipart([brokerzmq.TASK, task_id, task])
        self.route(0)

    def route(self, timeout: float) -> None:
        """Wait for a message unless a reply is there already, then let SCOOP handle all that have come."""
        zmq.select([self._router, self._origin], [], [], math.ceil(timeout * 1000) / 1000)
        with contextlib.suppress(_IdleError):
            self.run()

    def replies(self) -> Iterator[tuple[bytes, bytes]]:
        while self._origin.poll(0):
            _, task_id, answer, *_ = self._origin.recv_multipart()
            yield task_id, answer

    def keep_only(self, workers: Collection[bytes]) -> list[tuple[bytes, bytes]]:
        """Forget every other worker, and return (its address, task id) for each task that one had."""
        self.available_workers = deque(address for address in self.available_workers if address in workers)
        gone = [address for address in self.assigned_tasks if address not in workers]
        return [(address, task_id) for address in gone for task_id in self.assigned_tasks.pop(address)]

    def close(self) -> None:
        self._router.close()  # first, since ZeroMQ lets everyone in once the authenticator is gone
        self._origin.close()
        self._authenticator.stop()
        self.context.destroy()


class _IdleError(Exception):
    """No message is waiting."""


class _UntilIdle:
    """A socket that breaks SCOOP's endless loop where that would wait; the loop keeps no local state."""

    def __init__(self, socket: zmq.Socket) -> None:
        self._socket = socket
        self.recv_multipart = socket.recv_multipart
        self.send_multipart = socket.send_multipart

    def poll(self, _timeout: int) -> bool:
        if not self._socket.poll(0):
            raise _IdleError
        return True
