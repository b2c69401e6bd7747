"""Installing outside the checkout, from an sdist, its wheel and a git URL; with no compiler."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import stsnn
from tests.engines import require

ROOT = Path(__file__).parents[1]
# Runs as the installed command starts, and ends it at the first use of a socket.
NO_NETWORK = """
import os, sys
sys.addaudithook(lambda event, _: event.startswith("socket.") and os._exit(77))
"""
PAIR = ("A man sings.", "A guy is singing.")
# No optimisation, which is most of a build's time
QUICK = {"SKBUILD_CMAKE_BUILD_TYPE": "None", "CMAKE_BUILD_PARALLEL_LEVEL": "2"}


def call(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stderr
    return result


def pip(command, *arguments, **settings):
    flags = ["--no-deps", "--no-build-isolation", "--no-cache-dir", "--no-index"]
    env = os.environ | QUICK | {"STSNN_STRICT_BUILD": "0"} | settings
    call(sys.executable, "-m", "pip", command, *flags, *arguments, env=env)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository of what the working tree would commit."""
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    folder = tmp_path_factory.mktemp("repository")
    for name in call("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).stdout.splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    settings = ["user.name=test", "user.email=test@example.com", "commit.gpgsign=false"]
    git = ["git", *(part for setting in settings for part in ("-c", setting))]
    for command in (["init"], ["add", "."], ["commit", "-m", "test"]):
        call(*git, *command, cwd=folder)
    return folder


def install_and_score(requirement, folder, expected, engine="native", **settings):
    """Returns what the installed command says on standard error."""
    site = folder / "site"
    pip("install", "--target", site, requirement, **settings)
    (site / "sitecustomize.py").write_text(NO_NETWORK)
    outside = {"cwd": folder, "env": os.environ | {"PYTHONPATH": str(site)}}

    code = "from stsnn.storage.manifest import SHIPPED; print(SHIPPED, end='')"
    assert call(sys.executable, "-c", code, **outside).stdout == str(site / "stsnn/checkpoints")
    assert (site / "stsnn/configs/default.yaml").is_file()
    assert (site / f"stsnn-{stsnn.__version__}.dist-info/licenses/checkpoints/NOTICE").is_file()
    command = [site / "bin/stsnn", "score", "-", "--device", "cpu", "--engine", engine]
    result = call(*command, input="\t".join(PAIR), **outside)
    assert float(result.stdout) == pytest.approx(expected, abs=1e-3)
    return result.stderr


def test_the_sdist_builds_a_wheel_that_scores_natively(repository, default, tmp_path):
    """These are the two steps by which pip installs an sdist, so one build tests both."""
    require("native")
    code = f"import scikit_build_core.build as backend; backend.build_sdist({str(tmp_path)!r})"
    call(sys.executable, "-c", code, cwd=repository)
    pip("wheel", "--wheel-dir", tmp_path, *tmp_path.glob("*.tar.gz"), STSNN_STRICT_BUILD="1")
    [wheel] = tmp_path.glob("*.whl")
    assert install_and_score(wheel, tmp_path, default.score(*PAIR)) == ""


def test_an_install_from_a_git_url_scores_natively(repository, default, tmp_path):
    require("native")
    url = f"git+{repository.as_uri()}"
    assert install_and_score(url, tmp_path, default.score(*PAIR), STSNN_STRICT_BUILD="1") == ""


@pytest.mark.parametrize(
    "settings",
    [{"CXX": "no-such-compiler"}, {"CXXFLAGS": "-Dnamespace=broken"}],
    ids=["no compiler", "a failed build"],
)
def test_without_the_native_engine_it_scores_and_says_so(repository, default, tmp_path, settings):
    said = install_and_score(repository, tmp_path, default.score(*PAIR), "auto", **settings)
    assert ["without its native engine" in line for line in said.splitlines()] == [True]


def test_an_editable_install_does_not_hide_another_checkout(repository, tmp_path):
    pip("install", "--target", tmp_path, "--editable", repository, SKBUILD_WHEEL_CMAKE="false")
    code = f"import site; site.addsitedir({str(tmp_path)!r}); import stsnn; print(stsnn.__file__)"
    for folder, expected in [(tmp_path, repository), (ROOT, ROOT)]:
        found = call(sys.executable, "-E", "-S", "-c", code, cwd=folder).stdout.strip()
        assert found == str(expected / "stsnn/__init__.py")


def test_the_check_that_each_wheel_gets_passes():
    require("native")
    assert call(sys.executable, ROOT / "scripts/check_install.py").stdout.count(": ok\n") == 4


def test_the_install_without_torch_asks_for_the_same_versions():
    settings = pytest.importorskip("tomllib").loads((ROOT / "pyproject.toml").read_text("utf-8"))
    group = settings["dependency-groups"]["without-torch"]
    assert set(group) < set(settings["project"]["dependencies"])
