"""Networks that train as one get what each would get alone."""

import keras
import numpy as np
import pytest
from keras import layers, optimizers

import deap_hpo as dh
from deap_hpo.datasets.dataset import Dataset, Split
from deap_hpo.models import tabular
from deap_hpo.training.backends import backend
from deap_hpo.trials import Cohort, Job, Part, Probe

pytestmark = pytest.mark.skipif(keras.backend.backend() != "jax", reason="test_jax.py runs these on JAX")

RULES = {
    "sgd": lambda: optimizers.SGD(0.1),
    "momentum": lambda: optimizers.SGD(0.01, momentum=0.9, weight_decay=0.1),
    "nesterov": lambda: optimizers.SGD(0.01, momentum=0.8, nesterov=True),
    "rmsprop": lambda: optimizers.RMSprop(0.003, rho=0.8),
    "adam": lambda: optimizers.Adam(0.003, beta_1=0.8),
    "adamw": lambda: optimizers.AdamW(0.003, 0.5),
    "wild": lambda: optimizers.SGD(1e30),
}
NETWORKS = [
    {"widths": "5", "activation": "relu", "rule": "sgd", "dropout": 0.0},
    {"widths": "9 128 3", "activation": "sigmoid", "rule": "adam", "dropout": 0.0},
    {"widths": "7 7 7 7 7", "activation": "selu", "rule": "rmsprop", "dropout": 0.0},
    {"widths": "30 4", "activation": "leaky_relu", "rule": "momentum", "dropout": 0.0},
    {"widths": "6 11", "activation": "elu", "rule": "nesterov", "dropout": 0.0},
    {"widths": "12 5", "activation": "gelu", "rule": "adamw", "dropout": 0.3},
    {"widths": "8", "activation": "tanh", "rule": "sgd", "dropout": 0.1},
]


def build_model(hp):
    value = {
        name: hp.Choice(name, list(dict.fromkeys([*(n[name] for n in NETWORKS)]))) for name in NETWORKS[0]
    }
    body = [layers.Dropout(value["dropout"] / 2)]
    for width in value["widths"].split():
        body += [layers.Dense(int(width), value["activation"]), layers.Dropout(value["dropout"])]
    model = keras.Sequential([*body, layers.Dense(3, "softmax")])
    model.compile(RULES[value["rule"]](), "sparse_categorical_crossentropy", metrics=["accuracy"])
    return model


@pytest.fixture(autouse=True)
def stacking(monkeypatch):
    import jax

    monkeypatch.setenv("DEAP_HPO_STACK", "1")
    with jax.default_matmul_precision("highest"):  # a GPU rounds products to 10 bits otherwise
        yield


def together(trainer, jobs):
    *parts, _ = trainer(Cohort(tuple(jobs)))
    assert all(isinstance(part, Part) for part in parts)
    return [result for _, result in sorted((part.trial, part.result) for part in parts)]


def jobs_for(configs, until=3):
    return [Job(number, config, range(until), seed=number) for number, config in enumerate(configs)]


def assert_alike(result, expected, loaded):
    assert result.logs.keys() == expected.logs.keys()
    for name, curve in expected.logs.items():
        np.testing.assert_allclose(result.logs[name], curve, rtol=1e-4)
    models = loaded(result), loaded(expected)
    for ours, theirs in zip(*(model.weights + model.optimizer.variables for model in models), strict=True):
        np.testing.assert_allclose(ours.numpy(), theirs.numpy(), atol=2e-5, rtol=1e-3)


def test_each_member_gets_what_it_would_get_alone(trainer, loaded):
    jobs = jobs_for(NETWORKS)
    stacked = together(trainer(build_model), jobs)
    alone = trainer(build_model)
    for job, result in zip(jobs, stacked, strict=True):
        assert_alike(result, list(alone(job))[-1], loaded)


def test_one_that_diverges_leaves_the_others_untouched(trainer):
    calm = together(trainer(build_model), jobs_for(NETWORKS[:3]))
    wild = together(
        trainer(build_model), jobs_for([NETWORKS[1] | {"rule": "wild", "activation": "relu"}, *NETWORKS[1:3]])
    )
    assert np.isnan(wild[0].logs["val_accuracy"][-1])
    assert [result.logs for result in wild[1:]] == [result.logs for result in calm[1:]]


def test_a_training_pauses_in_a_stack_and_goes_on_outside_or_beside_newcomers(trainer, train, loaded):
    config = NETWORKS[5]
    (paused,) = together(trainer(build_model), jobs_for([config], until=1))
    going_on = Job(0, config, range(1, 3), logs=paused.logs, state=paused.state)
    beside, _ = together(trainer(build_model), [going_on, Job(1, NETWORKS[6], range(1))])
    unbroken = train(trainer(build_model), config=config)
    assert_alike(beside, unbroken, loaded)
    assert_alike(train(trainer(build_model), after=paused, config=config), unbroken, loaded)


def test_callbacks_weights_and_plateaus_act_as_they_do_alone(trainer, loaded):
    callbacks = [
        keras.callbacks.LearningRateScheduler(lambda epoch, rate: rate * 3),
        keras.callbacks.EarlyStopping(min_delta=0.05, patience=1, restore_best_weights=True),
    ]
    options = {"callbacks": callbacks, "class_weight": {0: 1.0, 1: 3.0, 2: 0.5}}
    settings = {"fit_options": options, "epochs": 4, "plateau_patience": 1, "repeats": 2}
    jobs = jobs_for(NETWORKS[:2], until=4)
    stacked = together(trainer(build_model, **settings), jobs)
    for job, result in zip(jobs, stacked, strict=True):
        assert_alike(result, list(trainer(build_model, **settings)(job))[-1], loaded)


def test_a_regression_keeps_its_scale_and_metrics(trainer, train, data, loaded):
    splits = [Split(split.x, 40 * split.x[:, 0] + 100) for split in (data.train, data.validation)]

    def regressor(hp):
        return tabular.build_model(hp, input_shape=(6,), classes=None, target_scale=(100.0, 40.0))

    worker = trainer(regressor, Dataset(*splits))
    assert next(worker(Probe({"units": 16}, {}, 0))).footprint
    (stacked,) = together(worker, jobs_for([{}]))
    assert_alike(stacked, train(trainer(regressor, Dataset(*splits))), loaded)


def functional(skip):
    inputs = keras.Input([6])
    hidden = layers.Dense(6)(inputs)
    return keras.Model(inputs, layers.Dense(3, "softmax")(skip(hidden, inputs)))


def sequential(*hidden):
    return keras.Sequential([*hidden, layers.Dense(3, "softmax")])


def sparing_biases():
    rule = optimizers.AdamW()
    rule.exclude_from_weight_decay(var_names=["bias"])
    return rule


def twice():
    layer = layers.Dense(6)
    return functional(lambda hidden, _: layer(layer(hidden)))


@pytest.mark.parametrize(
    ("model", "options", "stacks"),
    [
        (lambda: functional(lambda hidden, _: hidden), {}, True),
        (lambda: sequential(layers.Flatten(), layers.Dense(4)), {}, True),
        (lambda: functional(lambda hidden, inputs: hidden + inputs), {}, False),
        (lambda: functional(lambda hidden, _: hidden * 2), {}, False),
        (lambda: functional(lambda hidden, _: layers.Dropout(0.5)(hidden)), {}, True),
        (lambda: functional(lambda hidden, _: layers.Dropout(0.5)(hidden, training=True)), {}, False),
        (lambda: functional(lambda hidden, _: layers.Dropout(0.5)(hidden, training=False)), {}, False),
        (lambda: sequential(keras.Input([6], dtype="int32"), layers.Dense(4)), {}, False),
        (lambda: sequential(layers.Dense(4)), {"optimizer": lambda: optimizers.Adam(epsilon=0)}, False),
        (lambda: sequential(layers.Dense(4)), {"optimizer": sparing_biases}, False),
        (twice, {}, False),
        (lambda: sequential(*[layers.Dense(6)] * 2), {}, False),
        (sequential, {}, False),
        (lambda: sequential(layers.Dense(4), layers.BatchNormalization()), {}, False),
        (lambda: sequential(layers.Dense(4, kernel_regularizer="l2")), {}, False),
        (lambda: sequential(layers.Dense(4, kernel_constraint="max_norm")), {}, False),
        (lambda: sequential(layers.Dense(4, use_bias=False)), {}, False),
        (lambda: sequential(layers.Dense(4, trainable=False)), {}, False),
        (lambda: sequential(layers.Dense(4, dtype="mixed_bfloat16")), {}, False),
        (lambda: sequential(layers.Dense(4, lambda x: x * x)), {}, False),
        (lambda: sequential(layers.Dense(2000)), {}, False),
        (lambda: sequential(layers.Dense(4)), {"optimizer": "nadam"}, False),
        (lambda: sequential(layers.Dense(4)), {"optimizer": lambda: optimizers.SGD(clipnorm=1)}, False),
        (lambda: sequential(layers.Dense(4)), {"optimizer": lambda: optimizers.SGD(lambda: 0.1)}, False),
        (lambda: sequential(layers.Dense(4)), {"metrics": [lambda y, predicted: predicted[:, 0]]}, False),
    ],
)
def test_only_plain_stacks_are_offered(trainer, model, options, stacks):
    def build(hp):
        built, rule = model(), options.get("optimizer", "adam")
        built.compile(
            rule() if callable(rule) else rule,
            "sparse_categorical_crossentropy",
            metrics=options.get("metrics"),
        )
        return built

    (resolution,) = trainer(build)(Probe({}, {}, 0))
    assert resolution.error is None
    assert bool(resolution.footprint) is stacks


def test_a_search_trains_each_generation_as_one(data, tmp_path, monkeypatch):
    from deap_hpo.training.stack.members import Stack

    sizes, advance = [], Stack.advance
    monkeypatch.setattr(Stack, "advance", lambda stack: (sizes.append(len(stack.orders)), advance(stack)))
    run = dh.tune(
        build_model,
        *data.train[:2],
        test_data=data.test[:2],
        space={"dropout": 0.0},
        strategy="random",
        trials=6,
        epochs=2,
        workers=0,
        out=tmp_path,
        report=False,
    )
    assert sizes == [6, 6]
    assert [trial.status for trial in run.trials] == ["complete"] * 6
    assert run.best_model().count_params() == run.best.metrics["parameters"]


@pytest.mark.parametrize(
    "name", ["glorot_uniform", "he_normal", "random_normal", "orthogonal", "zeros", "ones"]
)
def test_first_weights_are_those_of_keras(name):
    initializer = keras.initializers.get(name)
    with backend.around_a_task():
        ours = initializer((37, 11))
    np.testing.assert_array_equal(ours, initializer((37, 11)))
    assert ours.dtype == "float32"
