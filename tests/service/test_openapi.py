import subprocess
import sys
from pathlib import Path

from benchmarks.harness import Service
from tests.audio import ROOT
from voxprior_service.openapi import document


def test_the_stored_document_is_fresh():
    assert (ROOT / "openapi" / "openapi.json").read_text() == document(), "run `make openapi`"


def test_the_service_keeps_to_the_document(tmp_path):
    with Service(tmp_path, api_keys="fuzz:fuzz-key") as service:
        done = subprocess.run(
            [
                Path(sys.executable).with_name("schemathesis"),
                f"--config-file={ROOT / 'tests' / 'service' / 'schemathesis.toml'}",
                "run",
                ROOT / "openapi" / "openapi.json",
                f"--url=http://127.0.0.1:{service.port}",
            ],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=400,
        )
    assert done.returncode == 0, done.stdout[-8000:]
