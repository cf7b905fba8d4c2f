"""Answers a worker's tasks: probes, jobs and the final test."""

import gc
import time
import traceback
from collections.abc import Iterator


from deap_hpo.training import backends  # isort: split
import keras

from deap_hpo.errors import InputError
from deap_hpo.seeds import seeded
from deap_hpo.space.hp import HyperParameters
from deap_hpo.training import saving
from deap_hpo.training.device import check_device
from deap_hpo.training.epochs import CompiledEpochs, Rows, as_numbers
from deap_hpo.training.problem import KerasProblem
from deap_hpo.training.training import Training
from deap_hpo.trials import Answer, FinalTest, Job, Probe, Resolution, Result, Task


class Trainer:
    def __init__(self, problem: KerasProblem) -> None:
        self._problem = problem
        with seeded():
            check_device()
        self._train, self._validation = Rows(problem.data.train), Rows(problem.data.validation)

    def __call__(self, task: Task) -> Iterator[Answer]:
        match task:
            case Probe():
                yield self._probe(task)
            case Job():
                yield from self._run(task)
            case FinalTest():
                yield self._test(task)

    def _probe(self, probe: Probe) -> Resolution:
        problem = self._problem
        hp = HyperParameters(probe.genome, space=probe.space, overrides=problem.overrides, seed=probe.seed)
        try:
            with seeded(probe.seed):
                size = self._build(hp, probe.seed).count_params()
        except InputError:
            raise
        except Exception:
            return Resolution(hp.values, hp.declared, error=traceback.format_exc())
        limit = problem.rules.max_parameters
        if limit is not None and size > limit:
            error = f"The model has {size:,} parameters, and max_parameters is {limit:,}."
            return Resolution(hp.values, hp.declared, size, error)
        return Resolution(hp.values, hp.declared, size)

    def _run(self, job: Job) -> Iterator[Result]:
        started, rules = time.monotonic(), self._problem.rules
        with seeded(job.seed):
            model = self._build(HyperParameters(job.config, overrides=self._problem.overrides), job.seed)
            model._symbolic_build(data_batch=self._train.first)  # as `fit` does: metrics, loss, optimizer
            saving.global_seed_generator()
            epochs = CompiledEpochs(
                model, self._train, self._validation, rules.batch_size, job.seed, rules.epochs
            )
            training = Training(job, rules, model, epochs, started)
        yield from training.results()

    def _test(self, task: FinalTest) -> Result:
        started, test = time.monotonic(), self._problem.data.test
        if test is None:
            return Result()
        with seeded():
            model = self._build(HyperParameters(task.config, overrides=self._problem.overrides), 0)
            model._symbolic_build(data_batch=self._train.first)
            saving.load_weights(model, task.model)
            batch_size = self._problem.rules.batch_size
            logs = model.evaluate(test.x, test.y, batch_size, 0, test.sample_weight, return_dict=True)
        logs = {f"test_{name}": [value] for name, value in as_numbers(logs).items()}
        return Result(logs, seconds=time.monotonic() - started)

    def _build(self, hp: HyperParameters, seed: int) -> keras.Model:
        keras.utils.clear_session(free_memory=False)  # or the second model's "auc" would be "auc_1"
        gc.collect()
        keras.utils.set_random_seed(seed)
        build = self._problem.build_model
        model = getattr(build, "build", build)(hp)
        if not isinstance(model, keras.Model):
            raise InputError(f"build_model must return a Keras model, not {model!r}.")
        if not model.compiled:
            raise InputError("build_model must call model.compile(...) before it returns the model.")
        if not all(layer.built for layer in model._flatten_layers()):
            x, _, _ = keras.utils.unpack_x_y_sample_weight(self._train.first)
            model(keras.tree.map_structure(lambda a: keras.KerasTensor((None, *a.shape[1:]), a.dtype), x))
        return model
