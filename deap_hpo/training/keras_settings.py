"""What a script sets in Keras for the whole process. Workers never run the script, so these travel."""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class KerasSettings:
    floatx: str
    policy: str
    epsilon: float
    image_data_format: str
    registered: Mapping[str, Any]

    @classmethod
    def current(cls, modules: Container[str] = ()) -> Self:
        """Take along what `modules` registered. A module that a worker imports does so there by itself."""
        import keras

        config, objects = keras.config, keras.saving.get_custom_objects()
        own = {name: each for name, each in objects.items() if getattr(each, "__module__", "") in modules}
        return cls(
            config.floatx(), config.dtype_policy().name, config.epsilon(), config.image_data_format(), own
        )

    def start_session(self) -> None:
        """Make Keras forget the models so far, but not these settings."""
        import keras

        keras.utils.clear_session(free_memory=False)
        keras.config.set_floatx(self.floatx)
        keras.config.set_epsilon(self.epsilon)
        keras.config.set_image_data_format(self.image_data_format)
        if self.policy != self.floatx:  # else it goes on following floatx
            keras.config.set_dtype_policy(self.policy)
        keras.saving.get_custom_objects().update(self.registered)
        for name, each in self.registered.items():
            if ">" in name:  # the decorator also records the name to save it under
                keras.saving.register_keras_serializable(*name.split(">", 1))(each)
