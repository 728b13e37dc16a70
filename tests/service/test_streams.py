import json
import socket
import subprocess
from contextlib import suppress

import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

import voxprior
from benchmarks.blocks import streamed
from benchmarks.harness import COMMAND, Api, Service, environment, free_port, until
from tests.audio import clip, clip_bytes, in_hiss
from voxprior.live import pcm

KEYS = {"red": 'red/key="0123456789"', "blue": "blue-key-0123456789"}
DATA = pcm.encode(in_hiss(clip("john-line"), 15))


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    keys = ",".join(map(":".join, KEYS.items()))
    limits = {"max_streams": 3, "tenant_max_streams": 2, "stream_timeout": 8}
    with Service(tmp_path_factory.mktemp("streams"), api_keys=keys, **limits) as service:
        Api(service.port, KEYS["red"]).run("speakers/john/enrolments", clip_bytes("john-enrol"))
        yield service


def opened(api, tenant=None, connecting=None, **query):
    headers = {"Authorization": f"Bearer {KEYS[tenant]}"} if tenant else {}
    address = api.stream_address(**{"rate": 16000} | query)
    connecting = {"max_queue": None, "proxy": None} | (connecting or {})
    return connect(address, additional_headers=headers, **connecting)


def rest_of(stream):
    """The audio, the events and the close."""
    messages = []
    with pytest.raises(ConnectionClosed) as closed:
        while True:
            messages.append(stream.recv(60))
    audio = b"".join(message for message in messages if isinstance(message, bytes))
    events = [json.loads(message) for message in messages if isinstance(message, str)]
    return audio, events, (closed.value.rcvd.code, closed.value.rcvd.reason)


def spoken(stream, data=DATA, size=641):
    with stream:
        for at in range(0, len(data), size):
            stream.send(data[at : at + size])
        stream.send("end")
        return rest_of(stream)


def assert_same(data, samples):
    """To the last bit but one, as kernels round differently in the process that compiles them."""
    found, expected = (np.frombuffer(x, "<i2") for x in (data, pcm.encode(samples)))
    np.testing.assert_allclose(found, expected, rtol=0, atol=1)


def is_answered(stream):
    with suppress(ConnectionClosed):
        stream.send(DATA[:640])
        while isinstance(stream.recv(60), str):
            pass
        return True
    return False


def test_it_gives_what_the_library_gives_and_stores_nothing(service):
    keys, files = set(service.redis().keys("vp:job*")), service.files()
    audio, events, close = spoken(opened(service.api, identify=True))
    stream = voxprior.Stream(16000)
    assert_same(audio, np.append(stream.process(np.frombuffer(DATA, "<i2")), stream.flush()))
    others = [(e["type"], e.get("speaker")) for e in events if e["type"] != "noise"]
    assert others == [("speech_start", None), ("speaker", "john"), ("speech_end", None)]
    assert (len(events) - len(others), close) == (len(DATA) // 32000, (1000, "end"))
    assert set(service.redis().keys("vp:job*")) <= keys and service.files() <= files


@pytest.mark.parametrize(
    ("query", "code"),
    [
        ({"rate": 7999}, "invalid_option"),
        ({"rate": [8000, 16000]}, "invalid_option"),
        ({"min_silense": 1}, "invalid_option"),
        ({"candidates": "nobody"}, "speaker_not_found"),
    ],
)
def test_a_bad_option_closes_it_with_the_reason(api, query, code):
    with opened(api, **query) as stream:
        _, (event,), close = rest_of(stream)
    assert (event["type"], event["code"], close) == ("error", code, (1008, code))


@pytest.mark.parametrize(
    ("message", "code"), [("stop", 1008), (bytes(2**20 + 2), 1009)], ids=["text", "size"]
)
def test_a_bad_message_closes_it(api, message, code):
    with opened(api) as stream:
        with suppress(ConnectionClosed):
            stream.send(message)
        assert rest_of(stream)[2][0] == code


def test_without_keys_other_sites_are_refused(api):
    with pytest.raises(InvalidStatus) as refusal:
        opened(api, connecting={"origin": "http://elsewhere.example"})
    assert json.loads(refusal.value.response.body)["code"] == "foreign_origin"
    with opened(api, connecting={"origin": str(api.base_url)}) as stream:
        assert is_answered(stream)


def test_keys_come_in_a_header_or_a_subprotocol_and_stay_out_of_the_log(keyed):
    def offering(key):
        return {"subprotocols": ["voxprior", f"voxprior.key.{key.encode().hex()}"]}

    for refused in [{}, {"connecting": offering("wrong")}, {"key": KEYS["blue"]}]:
        with pytest.raises(InvalidStatus, match="401"):
            opened(keyed.api, **refused)
    stream = opened(keyed.api, connecting=offering(KEYS["red"]), identify=True)
    assert stream.subprotocol == "voxprior"
    assert "john" in {event.get("speaker") for event in spoken(stream)[1]}
    with opened(keyed.api, "blue", identify=True) as stream:
        assert rest_of(stream)[2] == (1008, "no_speakers")
    log = keyed.log.read_text()
    assert not any(key in log or key.encode().hex() in log for key in KEYS.values())
    assert "error" not in log


def test_streams_are_counted_and_an_idle_one_is_closed(keyed):
    with opened(keyed.api, "red") as first, opened(keyed.api, "red") as second:
        assert is_answered(first) and is_answered(second)
        with opened(keyed.api, "red") as over:
            assert rest_of(over)[2] == (1013, "too_many_streams")
        with opened(keyed.api, "blue") as third, opened(keyed.api, "blue") as over:
            assert is_answered(third)
            assert rest_of(over)[2] == (1013, "too_many_streams")
        assert rest_of(first)[2] == (1008, "stream_idle")
    with opened(keyed.api, "red") as later:
        assert is_answered(later)


def test_a_client_that_stops_reading_is_dropped_while_others_go_on(keyed):
    deaf = socket.socket()
    deaf.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    deaf.connect(("127.0.0.1", keyed.port))
    stuck = opened(keyed.api, "red", {"sock": deaf, "max_queue": 1, "close_timeout": 0}, rate=48000)
    with stuck, opened(keyed.api, "red") as other:
        for _ in range(8):
            stuck.send(bytes(100_000))

        def has_left_its_place():
            assert is_answered(other)
            with opened(keyed.api, "red") as third:
                return is_answered(third)

        assert not has_left_its_place()
        until(has_left_its_place, 30)


def test_a_stream_outlives_the_api_and_the_role_comes_back(keyed):
    with opened(keyed.api, "red") as stream:
        keyed.role("api").kill()
        assert is_answered(stream)
        keyed.role("streams").kill()

    def is_back():
        with suppress(InvalidStatus, OSError), opened(keyed.api, "red") as stream:
            return is_answered(stream)

    until(is_back)


def test_the_roles_can_have_ports_of_their_own(service):
    ports = {"api": free_port(), "streams": free_port()}
    settings = environment(redis_url=service.redis_url, data_dir=service.data)
    roles = [
        subprocess.Popen([*COMMAND, role, f"--port={port}"], env=settings)
        for role, port in ports.items()
    ]
    try:
        for port in ports.values():
            until(lambda port=port: Api(port).get("/healthz").is_success)
        with opened(Api(ports["streams"])) as stream:
            assert is_answered(stream)
        with pytest.raises(InvalidStatus) as refusal:
            opened(Api(ports["api"]))
        assert json.loads(refusal.value.response.body)["code"] == "streams_unavailable"
    finally:
        for role in roles:
            role.terminate()
            role.wait()


def test_the_command_is_a_filter_that_answers_before_its_input_ends():
    words = [*COMMAND, "live", "--rate=16000", "--events=-"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(words, bufsize=0, **pipes) as process:
        process.stdin.write(DATA[:3201])
        early = process.stdout.read(2)
        rest, events = process.communicate(DATA[3201:])
    assert process.returncode == 0
    assert_same(early + rest, streamed(np.frombuffer(DATA, "<i2")))
    assert {json.loads(line)["type"] for line in events.splitlines()} == {
        "speech_start",
        "speech_end",
        "noise",
    }
