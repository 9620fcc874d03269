import subprocess
import sys

from helpers import TINY, crossing

WATCHED = """
import sys
from resight.cli import main

def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        print("NETWORK", arguments)
        raise OSError("networking is off")

sys.addaudithook(refuse)
for line in sys.stdin:
    try:
        main(line.split())
    except SystemExit as stopped:
        assert not stopped.code, line
"""


def test_no_command_opens_a_connection(tmp_path, dataset):
    crossing(tmp_path / "a.mp4", 0)
    changes = " ".join(f"--set={change}" for change in [*TINY, "prune=0", "gam=off", "pwam=off"])
    commands = f"""demo d
        find d/photo.png a.mp4 --boxes a.txt --keep g
        export g --clips clips
        people g
        train {dataset} --out run {changes}
        evaluate {dataset} --model run --report scores.html
        reembed g --model run
        forget g --tracklet 1 --yes"""
    ran = subprocess.run([sys.executable, "-c", WATCHED], input=commands, cwd=tmp_path, capture_output=True, text=True)
    assert ran.returncode == 0 and "Erased 1" in ran.stdout and "NETWORK" not in ran.stdout, ran.stderr
