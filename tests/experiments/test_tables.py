import pytest

import deap_hpo as dh
from deap_hpo.cli.options import experiment_from
from deap_hpo.experiments.tables import PRESETS, read_experiment
from deap_hpo.search.budget import Budget
from deap_hpo.strategies import STRATEGIES


def experiment(source, *settings, paper=False, **flags):
    return experiment_from(source, paper, list(settings), **flags)


def budget(chosen):
    return Budget.of(chosen.make_strategy(), chosen.trials, chosen.time)


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_takes_every_strategy_at_both_sizes(preset):
    folders = [
        (chosen := experiment(preset, paper=paper, strategy=strategy), chosen.make_strategy())[0].folder()
        for paper in {False, "paper" in read_experiment(preset)}
        for strategy in STRATEGIES
    ]
    assert len(set(folders)) == len(folders)


def test_each_target_has_its_own_folder():
    folders = [experiment(None, data="birds.csv", target=name).folder() for name in ("sex", "mass / g")]
    assert [folder.name.split("_")[:2] for folder in folders] == [["birds", "sex"], ["birds", "mass-g"]]


def test_paper_lifts_the_laptop_limits():
    laptop, paper = experiment("mnist-mlp"), experiment("mnist-mlp", paper=True)
    assert laptop.space and laptop.data_options and budget(laptop).trials
    assert (paper.space, paper.data_options, budget(paper)) == ({}, {}, Budget(patience=10))
    ga = experiment("omniglot-ga", paper=True).make_strategy()
    assert (ga.population, ga.generations, ga.mutation, ga.encoding) == (100, 10, 0.1, "integer")


def test_another_strategy_gets_the_papers_values_for_it():
    pso = experiment("fashion-vgg", paper=True, strategy="pso").make_strategy()
    assert (pso.population, pso.inertia, pso.cognitive, pso.social, pso.patience) == (10, 1, 2, 6, 5)
    assert budget(experiment("fashion-vgg", paper=True, strategy="bayes")) == Budget(patience=16)
    assert budget(experiment("omniglot-ga", strategy="bayes")) == Budget(trials=50)


def test_a_given_budget_replaces_the_presets():
    assert budget(experiment("digits", time="2m")) == Budget(seconds=120)
    assert budget(experiment("omniglot-ga", trials=7)) == Budget(trials=7)
    assert budget(experiment("digits", "strategy.name=ga", "strategy.generations=2")) == Budget(generations=2)


def test_set_takes_dotted_keys_with_toml_values_or_text():
    chosen = experiment(
        "omniglot-ga", "space.units.high=300", "space.rule=['sgd']", "strategy.select=tournament"
    )
    assert (chosen.space["units"], chosen.space["rule"]) == ({"low": 128, "high": 300}, ["sgd"])
    assert chosen.make_strategy().describe()["select"] == "tournament()"


def test_progress_is_shown_unless_the_experiment_says_otherwise():
    assert experiment("digits").progress and not experiment("digits", "progress=false").progress


def test_trees_and_several_objectives_have_their_own_default_strategies():
    flags = [{}, {"model": "tree"}, {"objective": ["val_accuracy,parameters"]}]
    chosen = [experiment(None, data="digits", **each).make_strategy().label for each in flags]
    assert chosen == ["auto", "gp", "nsga2"]


def test_a_file_saved_on_windows_extends_a_preset_and_has_paths_beside_it(tmp_path):
    (file := tmp_path / "mine.toml").write_bytes(b'\xef\xbb\xbfextends = "digits"\r\ndata = "rows.csv"\r\n')
    chosen = experiment(str(file))
    assert (chosen.data, chosen.epochs) == (str(tmp_path / "rows.csv"), experiment("digits").epochs)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("epocs = 3", "Did you mean 'epochs'"),
        ("epochs = 0", "epochs = 0"),
        ("epochs = ", "line 1"),
        ("extends = 'mine.toml'", "deep"),
        ("extends = 'omniglot_ga'", "Did you mean 'omniglot-ga'"),
        ("a = " + "[" * 5000, "TOML"),
        ("strategy = 'psoo'", "Did you mean 'pso'"),
        ("[strategies.psoo]\ninertia = 1", "Did you mean 'pso'"),
        ("strategies = 3\nstrategy = 'de'\nextends = 'omniglot-ga'", "strategies"),
        ("fitness = 'exponental'", "Did you mean 'exponential'"),
        ("data = 'mnst'", "Did you mean 'mnist'"),
        ("data_options.source = 1", "data option 'source'"),
        ("objective = 'val_mine'", "max:val_mine"),
    ],
    ids=lambda value: value[:20],
)
def test_mistakes_are_named(tmp_path, text, message):
    (file := tmp_path / "mine.toml").write_text(text + "\n")
    with pytest.raises(dh.InputError, match=message):
        experiment(str(file)).session()


def test_a_presets_starting_point_goes_with_its_family():
    assert experiment("fashion-cnn-gpu").start_from
    assert not experiment("fashion-cnn-gpu", model="cnn").start_from
    assert not experiment("fashion-cnn-gpu", "start_from=[]").start_from


def test_a_budget_given_with_another_strategy_is_the_only_one():
    assert budget(experiment("omniglot-ga", strategy="auto", time="2h")) == Budget(seconds=7200)
    assert budget(experiment("omniglot-ga", "strategy.patience=5", strategy="auto")) == Budget(patience=5)


def test_patience_in_trials_stays_as_it_is(tmp_path):
    (file := tmp_path / "mine.toml").write_text('strategy = { name = "bayes", patience = 16 }')
    assert budget(experiment(str(file), strategy="auto")) == Budget(patience=16)


def test_set_names_a_strategy_and_then_its_values():
    chosen = experiment("omniglot-ga", "strategy=de", "strategy.population=20").make_strategy()
    assert (chosen.label, chosen.population) == ("de", 20)


def test_a_file_may_leave_its_data_and_model_to_the_command_line(tmp_path):
    (file := tmp_path / "mine.toml").write_text('target = "y"\nspace.units.high = 64')
    chosen = experiment(str(file), data="rows.csv", model="dense")
    assert (chosen.target, chosen.space) == ("y", {"units": {"high": 64}})


def test_the_paper_tables_paths_lie_beside_the_file_too(tmp_path):
    (file := tmp_path / "mine.toml").write_text('paper.data = "full.csv"')
    assert experiment(str(file), paper=True).data == str(tmp_path / "full.csv")
