"""The other tests of this folder, on JAX with TensorFlow absent."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

WITHOUT_TENSORFLOW = (
    "import sys, pytest; sys.modules['tensorflow'] = None; sys.exit(pytest.main(sys.argv[1:]))"
)


@pytest.mark.parametrize(
    ("files", "selection"),
    [
        (["test_epochs.py"], "same_weights"),
        pytest.param(
            ["test_epochs.py", "test_trainer.py", "test_recipe.py", "test_streams.py"],
            "named_inputs or convolution or batch_sizes or (are_nine and False) or best_epoch "
            "or device_check or between_batches or keep_their_count or py_dataset or two_stages "
            "or distortions",
            marks=pytest.mark.slow,
        ),
        pytest.param(["test_stack.py"], "stack", marks=pytest.mark.slow),
    ],
    ids=["same weights", "the rest", "stacks"],
)
def test_on_jax(files, selection):
    paths = [str(Path(__file__).with_name(name)) for name in files]
    command = [
        sys.executable,
        "-c",
        WITHOUT_TENSORFLOW,
        "-q",
        "-p",
        "no:cacheprovider",
        "-k",
        selection,
        *paths,
    ]
    done = subprocess.run(command, env=os.environ | {"KERAS_BACKEND": "jax"}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
