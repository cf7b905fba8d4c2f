"""`deap-hpo resume`."""

from deap_hpo.api.run import load
from deap_hpo.api.start_from import StartFrom
from deap_hpo.cli import options as use
from deap_hpo.cli.run import carry_out
from deap_hpo.errors import InputError
from deap_hpo.experiments.experiment import Experiment
from deap_hpo.experiments.tables import laid_over


def resume(
    folder: use.Folder,
    trials: use.Trials = None,
    time: use.Time = None,
    workers: use.Workers = None,
    hostfile: use.Hostfile = None,
    trial_timeout: use.TrialTimeout = None,
    retrain: use.Retrain = None,
) -> None:
    """Continue a run, with its old budget or a new one."""
    run = load(folder)
    if run.history.facts.experiment is None:
        raise InputError(
            f"{folder} was started from Python, and a run stores no code. "
            f"To continue it, make the same call again with out={str(folder)!r}."
        )
    changes = use.given(
        trials=trials,
        time=time,
        workers=workers,
        hostfile=hostfile,
        trial_timeout=trial_timeout,
        retrain=retrain,
    )
    table = laid_over(run.history.facts.experiment, changes)
    # The run that this one started from may have changed or gone since.
    start_from = StartFrom(**run.settings["start_from"])
    carry_out(Experiment(**table | {"out": run.folder, "start_from": start_from, "progress": True}))
