import numpy as np
import pytest
from PIL import Image

from deap_hpo.datasets import load_dataset
from deap_hpo.datasets.pictures import around_ink
from deap_hpo.datasets.prediction import read_examples
from deap_hpo.errors import InputError

GREY = {"kind": "images", "shape": [2, 2, 1], "invert": False}


def paint(folder, colours, count=10, size=(80, 40)):
    for colour in colours:
        (folder / colour).mkdir(parents=True)
        for number in range(count):
            Image.new("RGB", size, colour).save(folder / colour / f"{number}.{['png', 'BMP'][number % 2]}")


def test_a_folder_for_each_class(tmp_path):
    paint(tmp_path, ["red", "blue"])
    (tmp_path / "red/._0.png").write_text("left by a file manager")
    (tmp_path / "red/notes.txt").write_text("not a picture")
    data = load_dataset(str(tmp_path))
    assert (data.train.x.shape, data.preprocessing["labels"]) == ((12, 16, 32, 3), ["blue", "red"])
    assert np.array_equal(data.train.x[:, 0, 0, 0], data.train.y)
    x, names = read_examples(tmp_path / "red", data.preprocessing)
    assert len(names["file"]) == 10 and np.array_equal(x[0], data.train.x[data.train.y == 1][0])


@pytest.mark.parametrize("size", [(8, 8), (80, 40), (200_000, 1)])
def test_a_blank_page_stays_blank_when_cropped(tmp_path, size):
    Image.new("RGB", size, "white").save(tmp_path / "blank.png")
    x, _ = read_examples(tmp_path / "blank.png", GREY | {"crop": True})
    assert np.array_equal(x, np.ones((1, 2, 2, 1)))


def test_given_splits_are_kept_and_small_grey_images_stay_so(tmp_path):
    paint(tmp_path / "train", ["black", "white"], size=(8, 8))
    paint(tmp_path / "test", ["white"], count=3)
    data = load_dataset(str(tmp_path))
    assert (data.train.x.shape, list(data.test.y)) == ((16, 8, 8, 1), [1, 1, 1])
    paint(tmp_path / "test", ["green"], count=1)
    with pytest.raises(InputError, match="green is a class with no training images"):
        load_dataset(str(tmp_path))


def test_one_class_or_a_broken_file_is_explained(tmp_path):
    paint(tmp_path, ["red"])
    with pytest.raises(InputError, match="two or more classes"):
        load_dataset(str(tmp_path))
    paint(tmp_path, ["blue"])
    (tmp_path / "blue/0.png").write_bytes((tmp_path / "blue/0.png").read_bytes()[:60])
    with pytest.raises(InputError, match=r"0\.png cannot be read as an image"):
        load_dataset(str(tmp_path))


@pytest.mark.parametrize(
    ("image", "level"),
    [(Image.new("RGBA", (2, 2), 0), 1), (Image.fromarray(np.full((2, 2), 2**15, np.uint16)), 0.5)],
)
def test_transparent_and_deep_images_look_as_in_a_viewer(tmp_path, image, level):
    image.save(tmp_path / "image.png")
    np.testing.assert_allclose(read_examples(tmp_path / "image.png", GREY)[0], level, atol=0.01)


def test_a_photograph_is_turned_upright(tmp_path):
    orientation = Image.Exif()
    orientation[274] = 3  # upside down
    Image.fromarray(np.uint8([[255, 0], [0, 0]])).save(tmp_path / "image.png", exif=orientation)
    assert read_examples(tmp_path / "image.png", GREY)[0].ravel().tolist() == [0, 0, 0, 1]


def test_pencil_on_grey_paper_is_cropped_like_black_on_white():
    def drawing(ink, paper):
        page = Image.new("L", (90, 60), paper)
        page.paste(ink, (10, 5, 30, 15))
        return np.asarray(around_ink(page))

    assert drawing(0, 255).shape == (24, 24)
    np.testing.assert_allclose(drawing(140, 200), drawing(0, 255), atol=1)
