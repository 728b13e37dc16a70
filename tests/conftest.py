import subprocess

import pytest
from hypothesis import HealthCheck, settings

import voxprior
from benchmarks.harness import COMMAND, Service, environment
from tests.audio import clip, clip_bytes

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=30,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """With default settings, and john and cori enrolled. Tests leave those two as they are."""
    with Service(tmp_path_factory.mktemp("service"), workers=2) as running:
        for name in ("john", "cori"):
            running.api.run(f"speakers/{name}/enrolments", clip_bytes(f"{name}-enrol"))
        yield running


@pytest.fixture(scope="session")
def api(service):
    return service.api


@pytest.fixture(scope="session")
def voices():
    return {name: voxprior.enrol([clip(f"{name}-enrol")], 16000) for name in ("john", "cori")}


@pytest.fixture(scope="session")
def command():
    def run(*arguments, **settings):
        words = [*COMMAND, *map(str, arguments)]
        return subprocess.run(
            words, env=environment(**settings), capture_output=True, text=True, timeout=180
        )

    return run
