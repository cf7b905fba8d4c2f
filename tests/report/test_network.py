from deap_hpo.report.network import read_layers
from deap_hpo.report.plots.drawing import winner


def saved(build, tmp_path):
    import keras

    build(keras, keras.layers).save(tmp_path / "best.keras")
    return tmp_path / "best.keras"


def test_a_sequential_model_is_a_chain(tmp_path):
    def build(keras, layers):
        body = [layers.Conv2D(4, 3, activation="relu"), layers.Dropout(0.25), layers.Dense(2)]
        return keras.Sequential([keras.Input((8, 8, 1)), *body])

    found = read_layers(saved(build, tmp_path))
    assert [(layer.kind, layer.width) for layer in found] == [
        ("Input", 64),
        ("Conv2D", 4),
        ("Dropout", None),
        ("Dense", 2),
    ]
    assert found[1].details[-1] == "relu" and found[2].details == ["0.25"]
    assert [layer.sources for layer in found[1:]] == [[layer.name] for layer in found[:-1]]


def test_branches_and_nested_models_keep_their_links(tmp_path):
    def build(keras, layers):
        inner = keras.Input((4,))
        block = keras.Model(inner, layers.Dense(4)(layers.Dense(9)(inner)))
        start = keras.Input((4,))
        return keras.Model(start, layers.Add()([start, keras.Sequential([block])(start)]))

    path = saved(build, tmp_path)
    start, wide, narrow, add = read_layers(path)
    assert (wide.sources, narrow.sources, add.sources) == (
        [start.name],
        [wide.name],
        [start.name, narrow.name],
    )
    assert sum(shape.type == "path" for shape in winner(path).to_plotly().layout.shapes) == 4
