import pickle
from contextlib import closing
from dataclasses import replace

import pytest
import zmq
from scoop.broker.brokerzmq import INIT, REQUEST

from deap_hpo.errors import RunError
from deap_hpo.execution.scoop.broker import Broker
from deap_hpo.execution.scoop.peer import Peer
from tools.hosts.rig import wait_for

REFUSED = zmq.EVENT_DISCONNECTED | zmq.EVENT_HANDSHAKE_FAILED_AUTH | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL


@pytest.fixture
def broker():
    with closing(Broker()) as broker:
        yield broker


def connect(broker, keys):
    return Peer(f"tcp://127.0.0.1:{broker.port}", b"worker", keys, timeout=60)


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize("mechanism", ["none", "password", "another key"])
def test_a_client_without_the_secret_gets_nothing_executed_and_no_task(broker, tmp_path, mechanism):
    with zmq.Context() as context, context.socket(zmq.DEALER) as client:
        client.linger = 0
        if mechanism == "password":
            client.plain_username = client.plain_password = b"guess"
        if mechanism == "another key":
            client.curve_serverkey = broker.keys.broker_public.encode()
            client.curve_publickey, client.curve_secretkey = zmq.curve_keypair()
        with client.get_monitor_socket(REFUSED) as refusals:
            client.connect(f"tcp://127.0.0.1:{broker.port}")
            for message in ([INIT, pickle.dumps(Touch(tmp_path / "touched"))], [REQUEST]):
                if client.poll(0, zmq.POLLOUT):
                    client.send_multipart(message)
            assert refusals.poll(60_000)
            client.disable_monitor()
        broker.route(0.05)
    assert not (tmp_path / "touched").exists() and not broker.available_workers


def test_a_worker_refuses_a_broker_that_is_not_its_own(broker):
    with pytest.raises(RunError, match="prove themselves"):
        connect(broker, replace(broker.keys, broker_public=zmq.curve_keypair()[0].decode()))


def test_tasks_and_replies_pass_and_a_lost_worker_gives_its_tasks_back(broker):
    peer = connect(broker, broker.keys)
    for _ in range(3):
        peer.request()
    wait_for(lambda: broker.route(0.1) or len(broker.available_workers) == 3)
    broker.submit(b"1", b"first")
    broker.submit(b"2", b"second")
    assert [wait_for(peer.receive), wait_for(peer.receive)] == [b"first", b"second"]
    peer.reply(b"1", b"done", last=True)
    wait_for(lambda: broker.route(0.1) or broker.assigned_tasks[b"worker"] == {b"2"})
    assert list(broker.replies()) == [(b"1", b"done")]
    assert broker.keep_only([]) == [(b"worker", b"2")] and not broker.available_workers
    peer.socket.close()
