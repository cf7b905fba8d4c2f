"""An optimizer's update of one variable, as one kernel."""

from typing import Any

import tensorflow as tf
from tensorflow.python.eager.context import anonymous_name


def adam(rule: Any, gradient: Any, variable: Any, learning_rate: Any) -> Any:
    if rule.amsgrad or not _is_plain(rule, gradient, variable):
        return NotImplemented
    index, step = rule._get_variable_index(variable), tf.cast(rule.iterations + 1, tf.float32)
    return tf.raw_ops.ResourceApplyAdam(
        var=variable.handle,
        m=rule._momentums[index].handle,
        v=rule._velocities[index].handle,
        beta1_power=tf.pow(_scalar(rule.beta_1), step),
        beta2_power=tf.pow(_scalar(rule.beta_2), step),
        lr=_scalar(learning_rate),
        beta1=_scalar(rule.beta_1),
        beta2=_scalar(rule.beta_2),
        epsilon=_scalar(rule.epsilon),
        grad=gradient,
    )


def rmsprop(rule: Any, gradient: Any, variable: Any, learning_rate: Any) -> Any:
    if rule.centered or not _is_plain(rule, gradient, variable):
        return NotImplemented
    index = rule._get_variable_index(variable)
    return tf.raw_ops.ResourceApplyRMSProp(
        var=variable.handle,
        ms=rule._velocities[index].handle,
        mom=rule._momentums[index].handle if rule.momentum else _scratch(variable),
        lr=_scalar(learning_rate),
        rho=_scalar(rule.rho),
        momentum=_scalar(rule.momentum),
        epsilon=_scalar(rule.epsilon),
        grad=gradient,
    )


def sgd(rule: Any, gradient: Any, variable: Any, learning_rate: Any) -> Any:
    if not _is_plain(rule, gradient, variable):
        return NotImplemented
    if not rule.momentum:
        return tf.raw_ops.ResourceApplyGradientDescent(
            var=variable.handle, alpha=_scalar(learning_rate), delta=gradient
        )
    return tf.raw_ops.ResourceApplyKerasMomentum(
        var=variable.handle,
        accum=rule.momentums[rule._get_variable_index(variable)].handle,
        lr=_scalar(learning_rate),
        grad=gradient,
        momentum=_scalar(rule.momentum),
        use_nesterov=rule.nesterov,
    )


def _is_plain(rule: Any, gradient: Any, variable: Any) -> bool:
    """Not a subclass of the user's, nor the sparse gradient of an embedding."""
    dense = isinstance(gradient, tf.Tensor) and gradient.dtype == variable.dtype == tf.float32
    return dense and type(rule).__module__.startswith("keras.")


def _scalar(value: Any) -> tf.Tensor:
    return tf.cast(value, tf.float32)


def _scratch(like: Any) -> tf.Tensor:
    """A variable of zeros that lasts for one step, for a kernel that insists on a momentum."""
    handle = tf.raw_ops.VarHandleOp(dtype=like.dtype, shape=like.shape, shared_name=anonymous_name())
    tf.raw_ops.AssignVariableOp(resource=handle, value=tf.fill(like.shape, 0.0))
    return handle
