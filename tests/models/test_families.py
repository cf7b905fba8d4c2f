import json
import subprocess
import sys
from importlib import import_module
from zipfile import ZipFile

import numpy as np
import pytest

from deap_hpo.datasets import Dataset, Split
from deap_hpo.errors import InputError
from deap_hpo.models import FAMILIES, default_family, family_arguments
from deap_hpo.space.hp import HyperParameters

VGG_GENES = ("blocks", "convolutions", "dense_layers", "units", "kernel", "filters")


def build(family, genome=None, input_shape=(28, 28, 1), classes=10, **arguments):
    module = import_module(f"deap_hpo.models.{family}")
    return module.build_model(HyperParameters(genome), input_shape=input_shape, classes=classes, **arguments)


@pytest.mark.parametrize(
    ("widths", "count"),
    [((1297, 894), 2_187_507), ((661,), 525_505), ((1210,), 961_960), ((554,), 440_440), ((1012,), 804_550)],
)
def test_mlp_has_the_papers_parameter_counts(widths, count):
    genome = {"layers": len(widths)} | {f"units_{layer}": width for layer, width in enumerate(widths, 1)}
    assert build("mlp", genome).count_params() == count


@pytest.mark.parametrize(
    ("genes", "count"),
    [
        ((3, 2, 1, 103, 3, 39), 490_671),
        ((2, 3, 4, 166, 3, 49), 605_480),
        ((2, 1, 2, 317, 8, 37), 657_342),
        ((2, 3, 2, 466, 8, 36), 1_757_546),
        ((3, 3, 4, 374, 3, 48), 1_791_818),
        ((1, 5, 2, 359, 4, 29), 1_030_923),
    ],
)
def test_vgg_has_the_papers_parameter_counts(genes, count):
    assert build("vgg", dict(zip(VGG_GENES, genes, strict=True))).count_params() == count


@pytest.mark.parametrize(
    ("filters", "units", "encoder", "whole"),
    [((16, 32, 32, 256), 64, 250_416, 326_325), ((18, 29, 30, 212), 60, 178_379, 252_752)],
)
def test_sleep_has_the_papers_parameter_counts(filters, units, encoder, whole):
    genome = {"units": units} | {f"filters_{block}": count for block, count in enumerate(filters, 1)}
    model = build("sleep", genome, (100, 3000, 1), 5)
    assert (model.get_layer("encoder").count_params(), model.count_params()) == (encoder, whole)


def test_mlp_declares_only_the_layers_that_it_has():
    from deap_hpo.models.mlp import build_model

    hp = HyperParameters({"layers": 1})
    build_model(hp, input_shape=(4,), classes=2)
    assert set(hp.values) == {"layers", "dropout_0", "units_1", "dropout_1", "learning_rate"}


@pytest.mark.parametrize(("layers", "units", "widths"), [(9, 200, [200] * 9), (-1, 0, [1])])
def test_dense_follows_a_search_beyond_its_ranges(layers, units, widths):
    model = build("dense", {"layers": layers, "units": units}, (4,))
    assert [layer.units for layer in model.layers[1:-1]] == widths


def test_dense_has_the_papers_learning_rules():
    sgd, momentum = (build("dense", {"rule": rule}, (4,)).optimizer for rule in ("sgd", "momentum"))
    assert (float(sgd.learning_rate), sgd.momentum) == pytest.approx((0.15, 0))
    assert (float(momentum.learning_rate), momentum.momentum) == pytest.approx((0.001, 0.9))


@pytest.mark.parametrize("family", ["vgg", "cnn", "sleep"])
def test_a_family_refuses_data_that_it_does_not_suit(family):
    with pytest.raises(InputError, match=rf"The {family} family.*\(7,\)"):
        build(family, input_shape=(7,))


@pytest.mark.parametrize("family", ["modern_mlp", "modern_cnn"])
def test_a_modern_family_distorts_only_in_training_and_anneals_to_the_last_step(family, tmp_path):
    import keras

    genome = {"mirror": True, "degrees": 10, "zoom": 0.1, "shift": 0.08, "learning_rate": 0.01, "warmup": 0.2}
    model = build(family, genome, (8, 8, 1), training_steps=100)
    assert [type(layer).__name__[:6] for layer in model.layers[:4]] == ["Random"] * 4
    rates = [float(model.optimizer._learning_rate(step)) for step in (0, 10, 20, 60, 100)]
    assert rates == pytest.approx([0, 0.005, 0.01, 0.005, 0], abs=1e-8)

    model.optimizer.build(model.trainable_variables)
    model.save(path := tmp_path / "best.keras")
    assert b"deap_hpo" not in ZipFile(path).read("config.json")
    x = np.random.default_rng(0).random((2, 8, 8, 1), np.float32)
    loaded = keras.saving.load_model(path)
    np.testing.assert_allclose(loaded(x, training=False), model(x, training=False), atol=1e-6)


def test_a_modern_cnn_can_smooth_its_labels_and_end_linearly():
    plain, changed = (
        build("modern_cnn", {"units": 128} | genome, (8, 8, 1), training_steps=1)
        for genome in ({"smoothing": 0.0, "linear": False}, {"smoothing": 0.1, "linear": True})
    )
    assert len(changed.layers) == len(plain.layers) - 1
    label, certain = np.array([0]), np.array([[1.0, 0.0]], np.float32)
    assert float(plain.loss(label, certain)) < 1e-4 < float(changed.loss(label, certain))


def test_a_modern_cnn_over_its_work_limit_is_unbuildable():
    from deap_hpo.models.modern_cnn import build_model

    def build_with(filters):
        hp = HyperParameters({"filters": filters}, overrides={"max_work": 5})
        return build_model(hp, input_shape=(28, 28, 1), classes=10, training_steps=1)

    assert build_with(16).built
    with pytest.raises(ValueError, match="max_work is 5"):
        build_with(64)


def test_rows_of_a_table_are_not_distorted():
    from deap_hpo.models.modern_mlp import build_model

    build_model(hp := HyperParameters(), input_shape=(4,), classes=2, training_steps=1)
    assert not {"mirror", "degrees", "zoom", "shift"} & set(hp.values)


def test_a_vgg_too_deep_for_its_images_is_only_unbuildable():
    with pytest.raises(ValueError, match="down to nothing") as raised:
        build("vgg", {"blocks": 3}, (8, 8, 1))
    assert not isinstance(raised.value, InputError)


@pytest.mark.parametrize("family", ["dense", "mlp", "vgg", "sleep", "tabular", "cnn"])
def test_saved_models_load_in_plain_keras(family, tmp_path):
    import keras

    shape = (3, 100, 1)
    model, path = build(family, input_shape=shape), tmp_path / "best.keras"
    model.optimizer.build(model.trainable_variables)
    model.save(path)
    with ZipFile(path) as saved:
        assert "deap_hpo" not in json.dumps(json.loads(saved.read("config.json")))
    x = np.random.default_rng(0).random((2, *shape), np.float32)
    np.testing.assert_allclose(keras.saving.load_model(path)(x), model(x), atol=1e-6)


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_regression_learns_at_any_scale_and_reports_in_the_targets_units(unit):
    x = np.random.default_rng(0).normal(size=(256, 2)).astype(np.float32)
    data = Split(x, (unit * (50 + x[:, :1] - x[:, 1:])).astype(np.float32))
    model = build("tabular", {"learning_rate": 0.01}, **family_arguments(Dataset(data, data)))
    scores = model.fit(data.x, data.y, epochs=5, validation_data=data[:2], verbose=0).history
    error = np.sqrt(np.mean((np.asarray(model(x)) - data.y) ** 2))
    assert scores["val_rmse"][-1] == pytest.approx(error, rel=1e-3)
    assert error < 0.3 * data.y.std()


def test_macro_f1_is_scikit_learns():
    from sklearn.metrics import f1_score

    from deap_hpo.models.f1 import MacroF1

    random = np.random.default_rng(0)
    true, weights = random.integers(0, 4, (6, 9)), random.integers(0, 2, (6, 9))
    predicted = np.where(random.random((6, 9)) < 0.6, true, random.integers(0, 3, (6, 9)))
    metric = MacroF1(5)  # the fifth class never occurs
    for batch in (slice(2), slice(2, None)):
        metric.update_state(true[batch], np.eye(5)[predicted[batch]], weights[batch])
    expected = f1_score(true.ravel(), predicted.ravel(), average="macro", sample_weight=weights.ravel())
    assert float(metric.result()) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("x", "y", "family"),
    [
        ((5, 3), (5,), "tabular"),
        ((5, 9, 2), (5,), "cnn"),
        ((5, 8, 8, 3), (5,), "cnn"),
        ((5, 4, 99, 1), (5, 4), "sleep"),
    ],
)
def test_the_default_family_follows_the_shape_of_the_data(x, y, family):
    data = Split(np.zeros(x), np.zeros(y, int))
    assert default_family(Dataset(data, data, classes=2)) == family
    assert family in FAMILIES


def test_listing_families_and_data_imports_nothing_heavy():
    script = "import sys, deap_hpo.models, deap_hpo.datasets; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"keras", "sklearn", "pandas", "PIL", "pooch", "edfio"} & set(imported)
