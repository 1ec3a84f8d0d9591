"""What `make` does about missing packages, with stand-ins for Debian's tools and for sudo."""

import shutil
import subprocess

import pytest

from support import ROOT

INSTALL = "apt-get install -y -qq --no-install-recommends libfmt-dev"


def install(folder, user, sudo, missing="libfmt-dev"):
    tools = {
        "id": f"echo {user}",
        "dpkg-query": f'[ "$4" != {missing} ] && echo installed',
        "apt-get": 'echo "${AS:-}apt-get $*"',
        "sudo": sudo,
    }
    for name, body in tools.items():
        if body is not None:
            (folder / name).write_text(f"#!/bin/sh\n{body}\n")
            (folder / name).chmod(0o755)
    for name in ("env", "grep", "true"):
        (folder / name).symlink_to(shutil.which(name))
    script = ROOT / "scripts" / "install-packages.sh"
    return subprocess.run(
        [script, "build"], env={"PATH": str(folder)}, capture_output=True, text=True, check=False
    )


def test_root_installs_only_what_is_missing(tmp_path):
    done = install(tmp_path, user=0, sudo=None)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, INSTALL)


def test_another_user_goes_through_sudo(tmp_path):
    done = install(tmp_path, user=1000, sudo='AS="sudo " exec env "$@"')
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, f"sudo {INSTALL}")


@pytest.mark.parametrize("sudo", [None, "exit 1"])
def test_without_sudo_the_command_is_printed(tmp_path, sudo):
    done = install(tmp_path, user=1000, sudo=sudo)
    assert done.returncode == 1
    assert "apt-get" not in done.stdout
    assert done.stderr.endswith("apt-get install --no-install-recommends libfmt-dev\n")


def test_nothing_is_asked_when_nothing_is_missing(tmp_path):
    done = install(tmp_path, user=1000, sudo="exit 1", missing="nothing")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
