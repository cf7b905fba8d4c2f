import json
import random
import shutil
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pytest

import deap_hpo as dh
from deap_hpo.strategies import GA
from deap_hpo.testing import SPACE, HpProblem, bowl, story


def run(folder, function=bowl, space=SPACE, **search):
    return dh.minimize(
        function,
        space,
        **{"strategy": "ga", "workers": 0, "trials": 20, "report": False, "out": folder} | search,
    )


def test_a_larger_budget_adds_only_the_difference(tmp_path):
    run(tmp_path)
    added = []
    longer = run(tmp_path, trials=40, on_trial=added.append)
    assert [trial.number for trial in added] == list(range(20, 40))
    assert story(longer) == story(dh.load(tmp_path)) == story(run(None, trials=40))
    assert len(run(tmp_path, trials=10, on_trial=added.append).trials) == 40 and len(added) == 20


@pytest.mark.parametrize(
    ("change", "difference"),
    [
        ({"space": SPACE | {"x": dh.Float(-5, 1)}}, r"space.x.high: was 5.0, is now 1.0"),
        ({"space": SPACE | {"y": dh.Int(0, 1)}}, r"space.y: was \(none\)"),
        ({"seed": 1}, "seed: was 0, is now 1"),
        ({"strategy": "de"}, "strategy.name: was ga, is now de"),
        ({"strategy": GA(mate="cxTwoPoint")}, "strategy.mate: was mix"),
        ({"function": lambda config: 0}, "function source"),
    ],
)
def test_a_changed_setting_is_refused_with_the_difference(tmp_path, change, difference):
    run(tmp_path)
    before = (tmp_path / "checkpoint.h5").read_bytes()
    with pytest.raises(dh.InputError, match=f"(?s){difference}.*--start-from"):
        run(tmp_path, **change)
    assert (tmp_path / "checkpoint.h5").read_bytes() == before


class Shifted:
    def __init__(self, by):
        self.by, self.calls = np.array(by), 0

    def __call__(self, config):
        self.calls += 1
        return bowl(config) + self.by


def shifted(config, by):
    return bowl(config)


@pytest.mark.parametrize(
    "make",
    [
        Shifted,
        lambda by: Shifted(by).__call__,
        lambda by: partial(shifted, by={(1, 2): np.full(3, by)}),
        lambda by: lambda config, by=by: bowl(config) + by,
    ],
)
def test_a_value_bound_to_the_function_is_part_of_it(tmp_path, make):
    run(tmp_path, function := make(0))
    assert len(run(tmp_path, function, trials=21).trials) == 21
    with pytest.raises(dh.InputError, match="function source"):
        run(tmp_path, make(100))


def test_a_helper_in_the_functions_module_is_part_of_it(tmp_path):
    def function(shift):
        exec(
            f"def helper(x): return x + {shift}\ndef main(c): return helper(c['x'])",
            module := {"__name__": "mine"},
        )
        return module["main"]

    run(tmp_path, function(0))
    run(tmp_path, function(0))
    with pytest.raises(dh.InputError, match="function source"):
        run(tmp_path, function(1))


def test_a_new_run_starts_from_an_old_ones_best_moved_into_range(tmp_path):
    best = run(tmp_path / "old").best.config
    new = run(tmp_path / "new", space=SPACE | {"x": dh.Float(-9, -5)}, start_from=tmp_path / "old")
    assert new.trials[0].config == best | {"x": -5}


@pytest.mark.parametrize("trials", [4, 30])
def test_one_mistake_stops_the_run_early_and_costs_no_budget(tmp_path, trials):
    calls = []

    def mistaken(config):
        calls.append(config)
        return config["widht"]

    with pytest.raises(dh.RunError, match=r"(?s)in mistaken.*KeyError: 'widht'"):
        run(tmp_path, mistaken, trials=trials)
    assert len(calls) == min(trials, 10) and not dh.load(tmp_path).trials
    assert story(run(tmp_path, trials=trials)) == story(run(None, trials=trials))


def test_a_second_run_on_the_folder_is_refused_while_reading_works(tmp_path):
    seen = []

    def intrude(trial):
        with pytest.raises(dh.InputError, match="Another process"):
            run(tmp_path)
        seen.append(len(dh.load(tmp_path).trials))

    run(tmp_path, trials=5, on_trial=intrude)
    assert seen == [1, 2, 3, 4, 5]


def test_ctrl_c_saves_and_says_how_to_go_on(tmp_path, capsys):
    def interrupt(trial):
        if trial.number == 6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as in_memory:
        run(None, on_trial=interrupt)
    assert len(in_memory.value.run.trials) == 7
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path, on_trial=interrupt)
    assert "the same call" in capsys.readouterr().err
    assert (len(dh.load(tmp_path).trials), dh.load(tmp_path).stop_reason) == (7, None)
    assert story(run(tmp_path)) == story(run(None))


def test_a_copied_run_resumes_elsewhere(tmp_path):
    run(tmp_path / "here")
    shutil.move(tmp_path / "here", tmp_path / "there")
    assert len(run(tmp_path / "there", trials=25).trials) == 25


def test_the_order_of_the_space_may_change(tmp_path):
    run(tmp_path)
    assert story(
        run(tmp_path, space=dict(sorted(SPACE.items(), key=lambda p: p[0] == "x")), trials=40)
    ) == story(run(None, trials=40))


def test_a_tuple_is_still_a_tuple_after_a_resume(tmp_path):
    problem = HpProblem(
        lambda hp: {(1, 1): 0, (3, 3): 1}[hp.Choice("kernel", [(1, 1), (3, 3)])] + hp.Float("x", 0, 1)
    )
    problem.search(strategy="ga", trials=10, out=tmp_path)
    assert all(trial.fitness for trial in problem.search(strategy="ga", trials=30, out=tmp_path).trials)


def test_the_run_that_one_started_from_may_go_on(tmp_path):
    run(tmp_path / "old")
    run(tmp_path / "new", start_from=tmp_path / "old")
    run(tmp_path / "old", trials=80)
    assert len(run(tmp_path / "new", start_from=tmp_path / "old", trials=25).trials) == 25


def test_a_fault_that_is_new_since_the_last_sitting_does_not_use_up_the_budget(tmp_path):
    def needs_a_file(config):
        return bowl(config) + len((tmp_path / "file").read_text())

    (tmp_path / "file").touch()
    run(tmp_path / "run", needs_a_file)
    (tmp_path / "file").unlink()
    with pytest.raises(dh.RunError, match="FileNotFoundError"):
        run(tmp_path / "run", needs_a_file, trials=200)
    assert len(dh.load(tmp_path / "run").trials) == 30


SCRIPT_WITH_NO_MAIN_GUARD = """
import json, sys
import deap_hpo as dh
import deap_hpo.storage.folder
from deap_hpo.testing import SPACE, bowl

# Folding after every trial puts many of the kills in the middle of a checkpoint.
deap_hpo.storage.folder.FOLD_AFTER_RECORDS = deap_hpo.storage.folder.FOLD_AFTER_SHARE = 0
folder, workers, log = sys.argv[1], int(sys.argv[2]), sys.argv[3]

def logged(config):
    with open(log, "a") as file:
        print(json.dumps(config), file=file)
    return bowl(config)

dh.minimize(lambda config: logged(config), SPACE, strategy="ga", trials=150, workers=workers, out=folder)
"""


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_kill_9_at_random_moments_repeats_nothing_and_changes_nothing(tmp_path, workers):
    (script := tmp_path / "search.py").write_text(SCRIPT_WITH_NO_MAIN_GUARD)
    folder, rng, finished = tmp_path / "run", random.Random(workers), []
    for sitting in range(5):
        (log := tmp_path / f"{sitting}.log").touch()
        with subprocess.Popen([sys.executable, script, folder, str(workers), log]) as process:
            evaluations = rng.randint(1, 25) if sitting < 4 else 1000
            while process.poll() is None and log.read_text().count("\n") < evaluations:
                time.sleep(0.002)
            time.sleep(rng.random() / 50)
            process.kill()
        evaluated = list(map(json.loads, log.read_text().splitlines()))
        assert not [config for config in evaluated if config in finished]
        finished = [trial.config for trial in dh.load(folder).trials]
    assert process.returncode == 0
    assert story(dh.load(folder)) == story(run(None, trials=150))
