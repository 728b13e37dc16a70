"""A new kind of job is one file and one row, and then every interface has it."""

import json
import subprocess
import sys

import pytest

import voxprior
from benchmarks.harness import Service, environment
from tests.audio import EXAMPLES, clip, clip_bytes

NEW_FILE = '''
from pydantic import Field
from voxprior.options import Options
from voxprior.results import Result

class TurnsOptions(Options):
    at_least: float = Field(0, ge=0, description="Count only longer turns.")

class TurnsResult(Result):
    turns: int

def run(task, options):
    """Count the turns."""
    from voxprior.pipeline.steps import steps
    from voxprior.pipeline.survey import Survey

    survey = Survey(task.recording)
    task.feed(steps(task.recording), survey.add)
    turns = sum(s.end - s.start > options.at_least for s in survey.segments())
    return TurnsResult(**survey.facts(), turns=turns)
'''
NEW_ROW = """
import turns
from voxprior.jobs.kinds import KINDS, Kind
KINDS["turns"] = Kind("turns", turns.TurnsOptions, turns.TurnsResult, turns.run)
"""
CLIENT = """
import sys
from voxprior_cli.client import Client
print(repr(Client().turns(sys.argv[1], at_least=0.5).result))
"""


def test_a_new_kind_has_a_route_a_command_and_a_client_method(tmp_path, monkeypatch, command):
    (tmp_path / "turns.py").write_text(NEW_FILE)
    (tmp_path / "sitecustomize.py").write_text(NEW_ROW)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    noisy, turns = (
        EXAMPLES / "noisy.flac",
        len(voxprior.detect_speech(clip("noisy"), 16000).segments),
    )
    assert "Count only longer turns." in command("turns", "--help").stdout
    assert json.loads(command("turns", noisy, "--json").stdout)["turns"] == turns > 0
    with Service(tmp_path) as service:
        job = service.api.run("turns", clip_bytes("noisy"), at_least=60)
        assert job["result"]["turns"] == 0
        assert all(service.api.get(link).is_success for link in job["links"].values())
        assert service.api.submit("turns", b"", at_least=-1).status_code == 422
        variables = environment(server=service.api.base_url)
        printed = subprocess.check_output([sys.executable, "-c", CLIENT, noisy], env=variables)
        assert printed.startswith(b"TurnsResult(")

        service.role("worker").suspend()
        queued = service.api.start("turns", clip_bytes("noisy"))
        service.role("worker").kill()
        service.process.kill()

    monkeypatch.delenv("PYTHONPATH")  # a release that does not know the kind
    with Service(tmp_path) as service:
        assert service.api.ended(queued)["error"]["code"] == "unknown_kind"
        assert service.api.job(job["id"])["status"] == "succeeded"


def test_the_library_refuses_an_unknown_kind():
    with pytest.raises(voxprior.VoxpriorError, match="no job of the kind 'enhanse'"):
        voxprior.run("enhanse", clip("noisy"), 16000)


def test_every_flag_and_argument_is_described():
    from typer.main import get_command

    from voxprior_cli.main import app

    commands = get_command(app).commands
    assert len(commands) > 10
    assert [(n, p.name) for n, c in commands.items() for p in c.params if not p.help] == []
