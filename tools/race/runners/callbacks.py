"""What the runners pass to `fit`."""

from keras.callbacks import Callback, EarlyStopping

from tools.race.lane import Lane

PATIENCE = 5  # as in TensorFlow's KerasTuner tutorial


class Credit(Callback):
    """Every runner gets credit at the end of each epoch, before the tuner itself would name the score."""

    def __init__(self, lane: Lane) -> None:
        super().__init__()
        self.lane = lane

    def on_epoch_end(self, epoch: int, logs: dict[str, float]) -> None:
        self.lane.record(logs[self.lane.course.objective])


def peer_callbacks(lane: Lane) -> list[Callback]:
    # It watches the score: on Omniglot the validation loss turns while the accuracy still climbs.
    return [Credit(lane), EarlyStopping(lane.course.objective, patience=PATIENCE, mode=lane.course.direction)]
