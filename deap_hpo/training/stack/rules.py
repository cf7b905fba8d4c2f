"""SGD, momentum, RMSprop, Adam and AdamW as one formula, whose coefficients tell them apart."""

from typing import Any, NamedTuple, Self

import keras
from keras import ops, optimizers

_EXTRAS = (
    "clipnorm",
    "clipvalue",
    "global_clipnorm",
    "use_ema",
    "loss_scale_factor",
    "gradient_accumulation_steps",
    "amsgrad",
    "centered",
    "_exclude_from_weight_decay",
    "_exclude_from_weight_decay_pattern",
)


class Rule(NamedTuple):
    """Keeps a running `first` of the gradient and `second` of its square, and steps by their quotient."""

    decay: float
    first_keeps: float = 0
    first_takes: float = 0
    second_keeps: float = 1
    second_takes: float = 0
    along_first: float = 0
    along_gradient: float = 0
    under_root: float = 0
    beside_root: float = 1
    corrected: float = 0  # 1 for Adam's correction of the bias towards zero

    @classmethod
    def of(cls, rule: keras.Optimizer) -> Self:
        rate = float(rule.learning_rate.numpy())
        decay = rate * (rule.weight_decay or 0)
        if isinstance(rule, optimizers.Adam):
            moments = rule.beta_1, 1 - rule.beta_1, rule.beta_2, 1 - rule.beta_2
            return cls(decay, *moments, along_first=rate, beside_root=rule.epsilon, corrected=1)
        if isinstance(rule, optimizers.RMSprop):
            moments = 0, 0, rule.rho, 1 - rule.rho
            return cls(decay, *moments, along_gradient=rate, under_root=rule.epsilon, beside_root=0)
        if rule.nesterov:
            return cls(decay, rule.momentum, -rate, along_first=-rule.momentum, along_gradient=rate)
        return cls(decay, rule.momentum, -rate, along_first=-1)

    def update(self, step: Any, weight: Any, gradient: Any, first: Any, second: Any) -> tuple[Any, Any, Any]:
        first = self.first_keeps * first + self.first_takes * gradient
        second = self.second_keeps * second + self.second_takes * gradient * gradient
        correction = ops.sqrt(1 - self.second_keeps**step) / (1 - self.first_keeps**step)
        along_first = self.along_first * ops.where(self.corrected, correction, 1)
        direction = along_first * first + self.along_gradient * gradient
        size = ops.sqrt(second + self.under_root) + self.beside_root
        return weight - weight * self.decay - direction / size, first, second


def is_plain(rule: keras.Optimizer) -> bool:
    stock = type(rule) in (optimizers.SGD, optimizers.Adam, optimizers.AdamW) or (
        type(rule) is optimizers.RMSprop and not rule.momentum
    )
    return (
        stock
        and isinstance(rule._learning_rate, keras.Variable)  # not a schedule
        and not any(getattr(rule, extra, None) for extra in _EXTRAS)
        and getattr(rule, "epsilon", 1) > 0  # or the padding would divide 0 by 0
    )


def moments_of(rule: keras.Optimizer) -> tuple[list[keras.Variable], list[keras.Variable]]:
    """Its `first` and `second` for each weight, or an empty list where it keeps none."""
    if isinstance(rule, optimizers.SGD):
        return rule.momentums, []
    return rule._momentums, rule._velocities
