"""A worker's end of SCOOP's task protocol."""

import zmq
from scoop.broker.brokerzmq import REPLY, REQUEST, STATUS_DONE
from zmq.utils.monitor import recv_monitor_message

from deap_hpo.errors import RunError
from deap_hpo.execution.scoop.broker import ORIGIN, Keys, open_socket


class Peer:
    def __init__(self, endpoint: str, address: bytes, keys: Keys, timeout: float) -> None:
        """Connect, and wait until the broker and this worker have proved themselves to each other."""
        self.socket = open_socket(zmq.Context.instance(), zmq.DEALER)
        self.socket.identity = address
        self.socket.sndtimeo = int(timeout * 1000)
        self.socket.curve_serverkey = keys.broker_public.encode()
        self.socket.curve_publickey = keys.worker_public.encode()
        self.socket.curve_secretkey = keys.worker_secret.encode()
        # After the handshake, any event means that the connection broke and messages may be missing.
        self.events = self.socket.get_monitor_socket(zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED)
        self.socket.connect(endpoint)
        answered = self.events.poll(self.socket.sndtimeo)
        if not answered or recv_monitor_message(self.events)["event"] != zmq.EVENT_HANDSHAKE_SUCCEEDED:
            raise RunError("its worker and the driver's broker could not connect and prove themselves")

    def request(self) -> None:
        self.socket.send(REQUEST)

    def receive(self) -> bytes | None:
        return self.socket.recv_multipart()[1] if self.socket.poll(0) else None

    def reply(self, task_id: bytes, answer: bytes, *, last: bool) -> None:
        self.socket.send_multipart([REPLY, task_id, answer, ORIGIN])
        if last:
            self.socket.send_multipart([STATUS_DONE, task_id])
