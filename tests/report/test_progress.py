import os
import pty
import subprocess
import sys
from contextlib import suppress

import deap_hpo as dh
from deap_hpo.testing import SPACE, bowl


def test_off_a_terminal_progress_is_plain_lines(capsys):
    ga = dh.strategies.GA(population=4, generations=3)
    run = dh.minimize(bowl, SPACE, strategy=ga, workers=0, progress=True)
    out, err = capsys.readouterr()
    assert not out and "\x1b" not in err and "\r" not in err
    assert "generation 1/3, best score" in err and "left]" in err.splitlines()[0]
    assert f"trial {run.best.number:>3} *" in err and "Winner" in err


def test_on_a_terminal_the_status_is_redrawn_in_place():
    code = "from deap_hpo.testing import *; dh.minimize(bowl, SPACE, strategy='ga', workers=0, progress=True)"
    screen, terminal = pty.openpty()
    with subprocess.Popen([sys.executable, "-c", code], stderr=terminal, env=os.environ | {"TERM": "xterm"}):
        os.close(terminal)
        shown = b""
        with suppress(OSError), os.fdopen(screen, "rb", buffering=0) as stream:
            while chunk := stream.read(4096):
                shown += chunk
    assert b"\x1b[2K" in shown and b"50/50 trials" in shown and b"Winner" in shown
