import cloudpickle
import keras
import pytest

from deap_hpo.experiments.builders import NamedBuilder
from deap_hpo.space.hp import HyperParameters
from deap_hpo.training.keras_settings import KerasSettings
from deap_hpo.training.problem import KerasProblem
from deap_hpo.training.recipe import Recipe

SOURCE = """
import keras
keras.mixed_precision.set_global_policy("mixed_bfloat16")
def build(hp):
    return keras.Sequential([keras.layers.Dense(1)])
"""


@pytest.fixture(autouse=True)
def usual():
    settings = KerasSettings.current()
    yield settings
    settings.start_session()
    keras.saving.get_custom_objects().pop("Mine>Twice", None)


def test_a_scripts_settings_and_classes_travel(usual, data):
    @keras.saving.register_keras_serializable("Mine")
    class Twice(keras.Layer):
        pass

    keras.config.set_dtype_policy("mixed_bfloat16")
    keras.config.set_image_data_format("channels_first")
    keras.config.set_epsilon(1e-3)
    settings = KerasSettings.current({__name__})
    sent = cloudpickle.dumps(KerasProblem(lambda hp: keras.Sequential(), data, keras_settings=settings))
    usual.start_session()
    del keras.saving.get_custom_objects()["Mine>Twice"]
    Recipe(cloudpickle.loads(sent), HyperParameters(), 0)
    assert KerasSettings.current({__name__}) == settings and settings.registered == {"Mine>Twice": Twice}


def test_a_policy_set_by_a_model_file_holds_for_every_model(data):
    problem = KerasProblem(NamedBuilder("sets_a_policy.py", "build", {}, SOURCE), data)
    for seed in range(2):
        assert Recipe(problem, HyperParameters(), seed).model.layers[0].compute_dtype == "bfloat16"
