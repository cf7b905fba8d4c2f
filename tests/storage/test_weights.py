import random

from deap_hpo.storage.folder import RunFolder, locked
from deap_hpo.trials import Trial


def trial(number, *fitness, status="complete", epochs=1):
    return Trial(number, {"n": number}, status, fitness[0], fitness, curve=[fitness[0]] * epochs)


def kept(folder):
    return {path.name for path in (folder / "weights").iterdir()}


def test_of_100_models_the_disk_holds_the_top_three_and_the_paused(tmp_path):
    costs = random.Random(0).sample(range(100), 100)
    with locked(tmp_path), RunFolder(tmp_path) as store:
        store.add_trial(trial(100, 0.5, status="stopped", epochs=3), b"state", b"paused")
        for number, cost in enumerate(costs):
            store.add_trial(trial(number, cost), model=b"model %d" % cost)
            assert len(kept(tmp_path)) <= 5
    top = {f"trial-{costs.index(cost)}-epochs-1.keras" for cost in range(3)}
    assert kept(tmp_path) == top | {"trial-100-epochs-3.keras", "trial-100-epochs-3.state"}
    assert (tmp_path / "best.keras").read_bytes() == b"model 0"


def test_every_model_on_a_pareto_front_is_kept(tmp_path):
    with locked(tmp_path), RunFolder(tmp_path) as store:
        for number in range(6):
            store.add_trial(trial(number, number, -number), model=b"front")
        store.add_trial(trial(6, 9, 9), model=b"dominated")
    assert kept(tmp_path) == {f"trial-{number}-epochs-1.keras" for number in range(6)}


def test_the_runner_up_takes_over_when_the_leader_fails_later(tmp_path):
    with locked(tmp_path), RunFolder(tmp_path) as store:
        store.add_trial(trial(0, 2), model=b"runner-up")
        store.add_trial(trial(1, 1, status="stopped"), b"state", b"leader")
        store.add_trial(Trial(1, {"n": 1}, "failed", error="crashed"))
    assert (tmp_path / "best.keras").read_bytes() == b"runner-up"


def test_a_finished_run_keeps_only_the_paused_trials_that_lead(tmp_path):
    with locked(tmp_path), RunFolder(tmp_path) as store:
        for number in range(10):
            store.add_trial(
                trial(number, number, status="stopped" if number else "complete"), b"state", b"model"
            )
        store.note(stop_reason="trial budget spent")
    models = {f"trial-{number}-epochs-1.keras" for number in range(3)}
    assert kept(tmp_path) == models | {"trial-1-epochs-1.state", "trial-2-epochs-1.state"}
