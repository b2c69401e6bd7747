"""Installing outside the checkout, from a wheel and from a git URL."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# Runs as the installed command starts, and ends it at the first use of a socket.
NO_NETWORK = """
import os, sys
sys.addaudithook(lambda event, _: event.startswith("socket.") and os._exit(77))
"""


def call(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def pip(command, *arguments):
    call(sys.executable, "-m", "pip", command, "--no-deps", "--no-build-isolation", *arguments)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository of what the working tree would commit."""
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    folder = tmp_path_factory.mktemp("repository")
    for name in call("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    settings = ["user.name=test", "user.email=test@example.com", "commit.gpgsign=false"]
    git = ["git", *(part for setting in settings for part in ("-c", setting))]
    for command in (["init"], ["add", "."], ["commit", "-m", "test"]):
        call(*git, *command, cwd=folder)
    return folder


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_command_scores_with_no_network(repository, default, tmp_path, origin):
    requirement = f"git+{repository.as_uri()}"
    if origin == "wheel":
        pip("wheel", "--wheel-dir", tmp_path, repository)
        requirement = next(tmp_path.glob("*.whl"))
    site = tmp_path / "site"
    pip("install", "--target", site, requirement)
    (site / "sitecustomize.py").write_text(NO_NETWORK)
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}

    code = "from stsnn.storage.manifest import SHIPPED; print(SHIPPED)"
    assert call(sys.executable, "-c", code, **outside).strip() == str(site / "stsnn/checkpoints")
    assert (site / "stsnn/configs/default.yaml").is_file()
    pair = ("A man sings.", "A guy is singing.")
    printed = call(site / "bin/stsnn", "score", "-", input="\t".join(pair), **outside)
    assert float(printed) == pytest.approx(default.score(*pair), abs=1e-3)
