"""Many files at once, scripts, and the client."""

import csv
import io
import json
import shutil
import subprocess

import pytest

from benchmarks.harness import COMMAND, Service, encoded
from tests.audio import EXAMPLES, clip, clip_bytes, decoded, film, hiss
from voxprior_cli.client import Client, ServerError

NOISY = EXAMPLES / "noisy.flac"


def rows_of(path):
    return list(csv.DictReader(io.StringIO(path.read_text("utf-8-sig"), newline="")))


def test_files_and_folders_give_a_row_each(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "calls").mkdir()
    for name in ("=1+1, ü.flac", "calls/a.flac", "calls/nameless"):
        shutil.copy(NOISY, name)
    (tmp_path / "calls/notes.txt").write_text("not a recording")
    words = "noise", "=1+1, ü.flac", "calls", "--csv", "levels.csv", "--full-scale-spl", 120
    done = command(*words)
    assert (done.returncode, "notes.txt: skipped" in done.stderr) == (0, True)
    rows = rows_of(tmp_path / "levels.csv")
    assert [row["file"] for row in rows] == ["'=1+1, ü.flac", "calls/a.flac", "calls/nameless"]
    assert 60 < float(rows[0]["octave_1000"]) < float(rows[0]["level_a"]) < 120

    (tmp_path / "calls/broken.wav").write_text("damaged")
    assert command(*words).returncode == 1
    assert ["cannot be read" in row["error"] for row in rows_of(tmp_path / "levels.csv")] == [
        0,
        0,
        1,
        0,
    ]


def test_namesakes_from_different_folders_keep_their_own_outputs(command, tmp_path):
    sources = [tmp_path / folder / "talk.opus" for folder in "ab"]
    for source in sources:
        source.parent.mkdir()
        shutil.copy(EXAMPLES / "conversation.opus", source)
    saving = "--rttm", tmp_path / "all.rttm", "--clips", tmp_path / "clips"
    assert command("diarize", *sources, *saving).returncode == 0
    lines = [line.split() for line in (tmp_path / "all.rttm").read_text().splitlines()]
    assert len({(line[1], line[7]) for line in lines}) == len(list(tmp_path.glob("clips/*/*"))) == 6


def test_a_video_stays_one_and_no_format_gets_anothers_name(command, tmp_path):
    (source := tmp_path / "talk.mp4").write_bytes(film("mp4", [(0, clip("noisy", 48000))]))
    done = command(
        "enhance", source, "-o", tmp_path / "clean.mp4", "--loudness", -16, "--level", "--json"
    )
    assert json.loads(done.stdout)["output"]["format"] == "mp4"
    assert b"mp4v" in (tmp_path / "clean.mp4").read_bytes()
    done = command("enhance", source, "-o", tmp_path / "other.mp4", "--format", "mp3")
    assert (done.returncode, (tmp_path / "other.mp4").exists()) == (2, False)


def test_standard_input_and_output(command):
    def piped(*words):
        return subprocess.run(
            [*COMMAND, *words], input=NOISY.read_bytes(), capture_output=True
        ).stdout

    assert len(decoded(piped("enhance", "-", "-o", "-", "--format", "flac"))[0]) == len(
        clip("noisy")
    )
    assert len(piped("activity", "-", "--csv", "-").splitlines()) == 2
    assert command("--version").stdout.startswith("voxprior 0.")


def test_many_files_go_through_a_server(command, service, tmp_path):
    files = [NOISY, EXAMPLES / "cori-line.opus"]
    done = command(
        "verify", "john", *files, "--csv", tmp_path / "who.csv", server=service.api.base_url
    )
    assert [row["decision"] for row in rows_of(tmp_path / "who.csv")] == ["accepted", "rejected"]
    assert done.returncode == 3
    done = command("diarize", NOISY, "--identify", "--clips", tmp_path, server=service.api.base_url)
    assert ("john" in done.stdout, (tmp_path / "talker_1.flac").exists()) == (True, True)


def test_the_client_covers_jobs_and_speakers(service):
    with Client(str(service.api.base_url)) as client:
        job = client.submit("diarize", io.BytesIO(clip_bytes("ljspeech-enrol")), reference="lj")
        assert client.wait(job).result.talkers[0].talker == "talker_1"
        assert [found.id for found in client.jobs(reference="lj")] == [job.id]
        client.download(job.id, "talker_1", heard := io.BytesIO())
        assert heard.getvalue().startswith(b"fLaC")
        client.enrol("lj", job=job.id, talker="talker_1")
        assert client.rename_speaker("lj", "Linda").name == client.speaker("lj").name == "Linda"
        assert [speaker.id for speaker in client.speakers("lind")] == ["lj"]
        client.delete_speaker("lj")
        assert client.cancel(job.id).status == "succeeded"
        client.delete_job(job.id)
        with pytest.raises(ServerError, match="no such job"):
            client.job(job.id)


def test_the_client_waits_out_a_full_queue_and_submits_once(tmp_path):
    with Service(tmp_path, max_queue=1) as service:
        address, long = str(service.api.base_url), encoded(hiss(16000 * 600, 0.1))
        service.api.start("activity", long)
        with Client(address, patience=0) as hasty, pytest.raises(ServerError, match="queue"):
            hasty.activity(NOISY)
        with Client(address) as client:
            assert client.activity(NOISY, reference="once").result.segments
            assert len(list(client.jobs(reference="once"))) == 1
