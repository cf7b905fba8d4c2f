"""What every peer passes to `fit`."""

from keras.callbacks import Callback, EarlyStopping, LambdaCallback

from tools.race.lane import Lane

PATIENCE = 5  # as in TensorFlow's KerasTuner tutorial


def peer_callbacks(lane: Lane) -> list[Callback]:
    objective = lane.course.objective
    return [
        # Credit at every epoch, long before the tuner itself would name the score.
        LambdaCallback(on_epoch_end=lambda epoch, logs: lane.record(logs[objective])),
        # It watches the score: on Omniglot the validation loss turns while the accuracy still climbs.
        EarlyStopping(objective, patience=PATIENCE, mode=lane.course.direction),
    ]
