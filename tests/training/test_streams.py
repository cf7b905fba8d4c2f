import cloudpickle
import keras
import numpy as np
import pytest

from deap_hpo.datasets.dataset import Dataset, Split
from deap_hpo.errors import InputError
from deap_hpo.training.streams import as_stream
from deap_hpo.trials import FinalTest

only_tensorflow = pytest.mark.skipif(keras.backend.backend() != "tensorflow", reason="about tf.data")


class Batches(keras.utils.PyDataset):
    def __init__(self, split):
        super().__init__()
        self.x, self.y = split.x.copy(), split.y.copy()

    def __len__(self):
        return -(-len(self.x) // 32)

    def __getitem__(self, index):
        return self.x[index * 32 :][:32], self.y[index * 32 :][:32]

    def on_epoch_end(self):
        self.x, self.y = np.roll(self.x, 5, axis=0), np.roll(self.y, 5)


def pipeline(split):
    import tensorflow as tf

    return tf.data.Dataset.from_tensor_slices(split[:2]).batch(32)


def streamed(data, stream):
    return Dataset(*(Split(as_stream(stream(split))) for split in (data.train, data.validation, data.test)))


@only_tensorflow
def test_a_pipeline_travels_and_trains_as_its_arrays_do(trainer, train, classifier, data):
    sent = trainer(classifier(), cloudpickle.loads(cloudpickle.dumps(streamed(data, pipeline))))
    result = train(sent, 3, after=train(sent, 1))
    resident = trainer(classifier(), fit_options={"shuffle": False})
    assert result.logs["val_loss"] == pytest.approx(train(resident).logs["val_loss"], rel=1e-5)
    (tested,), (expected,) = (each(FinalTest({}, result.model)) for each in (sent, resident))
    assert tested.logs["test_loss"] == pytest.approx(expected.logs["test_loss"])


def test_each_trial_gets_a_fresh_py_dataset(trainer, train, classifier, data):
    batched = trainer(classifier(optimizer="sgd"), streamed(data, Batches))
    first = train(batched)
    assert first.logs == train(batched).logs and first.logs["loss"][-1] < first.logs["loss"][0]


@only_tensorflow
def test_steps_per_epoch_read_on_through_an_endless_pipeline(trainer, train, data):
    import tensorflow as tf

    def build_model(hp):
        model = keras.Sequential([keras.layers.Dense(1, kernel_initializer="zeros")])
        model.compile(keras.optimizers.SGD(0.0), "mae")  # so the loss is the mean of the targets
        return model

    counting = tf.data.Dataset.counter().map(lambda n: ([1.0], tf.cast(n, "float32"))).batch(1)
    splits = Dataset(Split(as_stream(counting)), Split(as_stream(counting)))
    endless = trainer(build_model, splits, {"steps_per_epoch": 2, "validation_steps": 1})
    assert train(endless, 3, after=train(endless, 2)).logs["loss"] == [0.5, 2.5, 4.5]


@only_tensorflow
def test_a_shuffled_pipeline_is_shuffled_anew_each_epoch():
    import tensorflow as tf

    stream = as_stream(tf.data.Dataset.range(20).shuffle(20, seed=1).batch(20))
    pipe = stream.open()
    first, second, fresh = (next(iter(each)).numpy().tolist() for each in (pipe, pipe, stream.open()))
    assert first != second and first == fresh


@only_tensorflow
def test_a_pipeline_is_known_by_its_content(data):
    def identity(split):
        return as_stream(pipeline(split).map(lambda x, y: (2 * x, y))).identity

    assert identity(data.train) == identity(data.train) != identity(data.test)


@only_tensorflow
def test_what_cannot_travel_is_refused_with_the_way_out():
    import tensorflow as tf

    through_python = tf.data.Dataset.from_generator(lambda: [1], output_signature=tf.TensorSpec([], "int32"))
    for stream in (through_python, (batch for batch in [])):
        with pytest.raises(InputError, match="Pass a function that returns"):
            as_stream(stream)
