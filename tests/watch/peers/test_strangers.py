"""What a watcher gives to one that only has the master's port, and what it does on a leader's word."""

import socket

from ddpdoctor.cluster.peer import wire
from ddpdoctor.watch.peers import Notice, Timing, messages
from ddpdoctor.watch.peers.callees import SPARE_CALLEES, Callees
from ddpdoctor.watch.peers.link import MAGIC
from ddpdoctor.watch.peers.messages import Announce, Member, Welcome
from ddpdoctor.watch.peers.station import NOTICES_AT_ONCE
from tests.watch.peers.watchers import wait_until_led


def test_a_false_leader_learns_neither_the_jobs_identity_nor_a_record(job):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        watcher = job.node(1, 2, env={"DDPDOCTOR_WATCH_PORT": str(listener.getsockname()[1]), "SLURM_JOB_ID": "7"})
        with listener.accept()[0] as connection, connection.makefile("rb") as incoming:
            connection.settimeout(60)
            nonce = bytes(wire.NONCE_BYTES)
            connection.sendall(MAGIC + nonce)
            nonces = nonce + incoming.read(len(MAGIC) + wire.NONCE_BYTES)[len(MAGIC) :]
            hello = messages.decode(incoming.read(wire.HEADER.unpack(incoming.read(wire.HEADER.size))[0]))
            assert hello.job == ""
            key = wire.derive_keys(b"", nonces)[0]
            body = messages.encode(Welcome(Member("false", "a", (), 2000, 0, 0, 0), None, True, None, 0))
            connection.sendall(wire.HEADER.pack(len(body), wire.sign(key, 0, body)) + body)
            assert incoming.read() == b""
    assert watcher.leads


def test_a_named_job_is_not_joined_by_another(job):
    ours = {"DDPDOCTOR_JOB": "a"}
    leader, stray = job.node(0, 2, env=ours), job.node(1, 2, name="stray")
    wait_until_led(leader, job.node(1, 2, env=ours))
    assert stray.leads and "stray" not in leader.states


def test_a_leader_cannot_fill_the_jobs_log(job):
    watcher = job.node(1, 2, timing=Timing(beat=100))
    station = watcher.exchange._roles.station
    watcher.run(lambda: [station.note(Announce(str(number), Notice("verdict", "text"))) for number in range(1000)])
    assert len(watcher.notices) == NOTICES_AT_ONCE


def test_only_a_few_places_nearby_are_called_on_anothers_word():
    callees = Callees(["10.0.0.1"], 2, has_secret=False)
    assert not callees.permit("203.0.113.9", 33000) and not callees.permit("10.0.0.2", 22)
    callees.note_watcher_at("203.0.113.9")
    assert callees.permit("203.0.113.9", 33000)
    callees.note_answer("203.0.113.9", 33000)
    assert sum(callees.permit("10.0.0.2", port) for port in range(2000, 3000)) == 4 + SPARE_CALLEES
    assert callees.permit("203.0.113.9", 33000) and callees.permit("10.0.0.2", 2000)
    assert Callees(["10.0.0.1"], 2, has_secret=True).permit("203.0.113.9", 33000)
