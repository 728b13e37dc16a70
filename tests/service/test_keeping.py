import json

import numpy as np
import pytest

from benchmarks.harness import encoded
from tests.audio import EXAMPLES, clip, clip_bytes, decibels, decoded

TALK = encoded(np.concatenate([clip("john-line"), clip("cori-line")]))
CHANGE = len(clip("john-line"))


def is_johns_alone(data):
    samples, _ = decoded(data)
    return decibels(samples[CHANGE + 4000 :]) < decibels(samples[:CHANGE]) - 30


@pytest.mark.parametrize(
    "how",
    [
        {"keep": "john"},
        {"keep_sample": clip_bytes("john-enrol"), "noise": encoded(clip("noisy")[:4000])},
    ],
)
def test_over_http(api, how):
    job = api.run("enhance", TALK, **how)
    assert is_johns_alone(api.get(job["links"]["audio"]).content)
    assert [len(job["result"]["keep"][part]) for part in ("kept", "removed")] == [1, 1]
    assert "separator" in job["result"]["model_version"]


def test_refusals(api):
    absent = api.submit("enhance", clip_bytes("ljspeech-line"), keep="john").json()
    assert (absent["status"], absent["code"]) == (422, "voice_not_found")
    assert api.job(absent["job"])["error"]["score"] == absent["score"] < 2
    assert api.submit("enhance", TALK, 0, keep="nobody").json()["code"] == "speaker_not_found"
    assert (
        api.submit("enhance", TALK, 0, keep="john", keep_main=True).json()["code"]
        == "invalid_option"
    )


def test_by_command(api, command, tmp_path):
    (source := tmp_path / "talk.wav").write_bytes(TALK)
    output, sample = tmp_path / "out.wav", EXAMPLES / "john-enrol.opus"
    for flag, settings in [
        ("--keep=john", {"server": api.base_url}),
        (f"--keep-sample={sample}", {}),
    ]:
        done = command("enhance", source, "-o", output, flag, "--json", **settings)
        assert json.loads(done.stdout)["keep"]["removed"]
        assert is_johns_alone(output.read_bytes())
        output.unlink()
    absent = command("enhance", EXAMPLES / "ljspeech-line.opus", "-o", output, flag)
    assert (absent.returncode, "best score" in absent.stderr, output.exists()) == (3, True, False)
