import json
import os
import re
import resource
import shutil
import subprocess
from pathlib import Path

import pytest
import soundfile

from benchmarks.harness import COMMAND, Service, encoded, environment, free_port
from tests.audio import EXAMPLES, ROOT, clip
from voxprior_cli.client import Client, ServerError

NOISY = EXAMPLES / "noisy.flac"


@pytest.fixture
def remote(command, service):
    return lambda *arguments: command(*arguments, server=service.api.base_url)


@pytest.mark.parametrize(
    ("name", "words", "field"),
    [("noise", "Octave", "level_dbfs"), ("activity", "s of speech", "segments")],
)
def test_local_analysis_for_people_and_for_scripts(command, tmp_path, name, words, field):
    assert words in command(name, NOISY, "--plot", tmp_path / "plot.png").stdout
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    assert json.loads(command(name, NOISY, "--json").stdout)[field]


def test_an_input_is_never_overwritten(command, tmp_path):
    source = Path(shutil.copy(NOISY, tmp_path))
    (tmp_path / "link.flac").hardlink_to(source)
    for arguments in [
        (source, "-o", tmp_path / "link.flac"),
        (tmp_path, "-o", tmp_path),
        (source, "-o", tmp_path / "out.wav", "--plot", source),
    ]:
        done = command("enhance", *arguments)
        assert (done.returncode, "never overwritten" in done.stderr) == (2, True)
    assert source.read_bytes() == NOISY.read_bytes()


def test_a_failure_leaves_an_earlier_output_as_it_was(command, tmp_path):
    (tmp_path / "bad.wav").write_bytes(encoded([0, float("nan")], subtype="FLOAT"))
    (tmp_path / "out.wav").write_text("earlier")
    done = command("enhance", tmp_path / "bad.wav", "-o", tmp_path / "out.wav")
    assert (done.returncode, "NaN" in done.stderr, "Traceback" in done.stderr) == (1, True, False)
    assert ((tmp_path / "out.wav").read_text(), len(list(tmp_path.iterdir()))) == ("earlier", 2)


def test_a_folder_keeps_its_tree_and_loses_no_namesake(command, tmp_path):
    for name in ("a.wav", "a.flac", "deep/b.v2.flac", "clean/earlier.wav"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(NOISY, tmp_path / name)
    assert command("enhance", tmp_path, "-o", tmp_path / "clean").returncode == 0
    written = {
        path.relative_to(tmp_path / "clean").as_posix()
        for path in (tmp_path / "clean").rglob("*.wav")
    }
    assert written == {"a.wav.wav", "a.flac.wav", "deep/b.v2.wav", "earlier.wav"}


@pytest.mark.parametrize("format", ["wav", "flac", "opus", "mp3"])
def test_a_full_disk_is_named_and_leaves_no_partial_file(tmp_path, format):
    done = subprocess.run(
        [*COMMAND, "enhance", NOISY, "-o", tmp_path / f"out.{format}"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr.count("\n"), list(tmp_path.iterdir())) == (1, 1, [])
    assert "no room on the disk" in done.stderr


def test_a_file_name_need_not_be_utf_8(remote, tmp_path):
    (folder := tmp_path / os.fsdecode(b"caf\xe9")).mkdir()
    source = shutil.copy(NOISY, folder / os.fsdecode(b"d\xe9j\xe0.flac"))
    assert remote("enhance", folder, "-o", folder / "clean").returncode == 0
    assert soundfile.info(os.fsencode(folder) + b"/clean/d\xe9j\xe0.wav").frames == len(
        clip("noisy")
    )
    assert remote("activity", source, "--rttm", tmp_path / "own.rttm").returncode == 0
    assert (tmp_path / "own.rttm").read_text().split()[1] == "d_j_"
    assert remote("verify", "john", source).returncode == 0


def test_a_pipe_is_read(tmp_path):
    words = [*COMMAND, "enhance", "/dev/stdin", "-o", tmp_path / "out.flac"]
    subprocess.run(words, input=NOISY.read_bytes(), check=True, capture_output=True)
    assert soundfile.info(tmp_path / "out.flac").frames == len(clip("noisy"))


def test_exit_codes_tell_the_decision(remote, command, tmp_path):
    (tmp_path / "short.wav").write_bytes(encoded(clip("noisy")[:160]))
    assert remote("verify", "john", NOISY).returncode == 0
    assert remote("verify", "cori", NOISY).returncode == 3
    assert remote("identify", EXAMPLES / "ljspeech-line.opus").returncode == 3
    assert remote("identify", tmp_path / "short.wav").returncode == 4
    assert remote("verify", "nobody", NOISY).returncode == 1
    assert remote("identify", NOISY, "--top", 0).returncode == 2
    assert command("speakers", "--server", f"http://127.0.0.1:{free_port()}").returncode == 5


def test_a_speakers_life(remote, tmp_path):
    assert (
        "[red]Zoë"
        in remote("enrol", "z.1", EXAMPLES / "ljspeech-enrol.opus", "--name", "[red]Zoë").stdout
    )
    assert remote("export", "z.1", "-o", tmp_path / "z.zip").returncode == 0
    assert remote("forget", "z.1", "--enrolment", "..").returncode == 1
    assert remote("forget", "z.1").returncode == 0
    assert remote("import", "z.2", tmp_path / "z.zip").returncode == 0
    found = remote(
        "identify", EXAMPLES / "ljspeech-line.opus", "--json", "--rttm", tmp_path / "who.rttm"
    )
    assert (
        json.loads(found.stdout)["speaker"]
        == (tmp_path / "who.rttm").read_text().split()[7]
        == "z.2"
    )
    assert remote("forget", "z.2").returncode == 0
    assert [speaker["id"] for speaker in json.loads(remote("speakers", "--json").stdout)] == [
        "cori",
        "john",
    ]


def test_the_client_returns_typed_results(service, tmp_path):
    with Client(str(service.api.base_url)) as client:
        done = client.enhance(NOISY, identify=True, format="flac")
        client.download(done.id, "audio", tmp_path / "clean.flac")
        assert done.result.identification.speaker == "john"
        assert done.result.output.bytes == (tmp_path / "clean.flac").stat().st_size
        assert client.noise(NOISY, noise=NOISY).result.level_dbfs < 0
        assert client.activity(NOISY).result.segments
        with pytest.raises(ServerError, match="cannot be read") as refusal:
            client.enhance(__file__)
        assert (refusal.value.status, refusal.value.code) == (415, "unreadable_audio")


def test_the_readmes_commands_work_as_pasted(tmp_path):
    blocks = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    (tmp_path / "examples").symlink_to(EXAMPLES)
    (tmp_path / ".venv").symlink_to(Path(COMMAND[0]).parent.parent)
    printed = ""
    with Service(tmp_path / "service") as service:
        for language, code in blocks:
            if "examples/" in code:
                words = (
                    ["bash", "-ec"] if language == "sh" else [tmp_path / ".venv/bin/python", "-c"]
                )
                code = code.replace("127.0.0.1:8000", f"127.0.0.1:{service.port}")
                variables = environment(server=service.api.base_url)
                printed += subprocess.run(
                    [*words, code],
                    cwd=tmp_path,
                    env=variables,
                    check=True,
                    stdout=subprocess.PIPE,
                    text=True,
                ).stdout
    assert "Identified: john" in printed
    assert '"status":"succeeded"' in printed
    assert soundfile.info(tmp_path / "clean.wav").frames == len(clip("noisy"))
