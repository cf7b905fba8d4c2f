import shutil
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pytest
from PIL import Image

from deap_hpo.datasets import load_dataset
from deap_hpo.datasets.prediction import read_examples
from deap_hpo.datasets.public import omniglot
from deap_hpo.errors import InputError


@pytest.fixture
def archives(site, publish):
    """Publish two made-up characters in Omniglot's layout. Drawing n is a black bar n pixels high."""
    for name in omniglot.SOURCE.checksums:
        with ZipFile(site / name, "w") as archive:
            for drawing in range(1, 21):
                png = BytesIO()
                Image.fromarray(np.indices((105, 105))[0] >= drawing).save(png, "png")
                stem = name.removesuffix(".zip")
                archive.writestr(f"{stem}/{stem[7:]}/character01/0001_{drawing:02}.png", png.getvalue())
    files = sorted(site.iterdir())
    publish(omniglot, "SOURCE", files)
    return files


def test_a_download_is_split_14_3_3_with_ink_as_one(archives):
    data = load_dataset("omniglot", size=105)
    splits = (data.train, data.validation, data.test)
    assert [list(np.bincount(split.y)) for split in splits] == [[14, 14], [3, 3], [3, 3]]
    heights = np.concatenate([split.x[split.y == 0, :, 0, 0].sum(axis=1) for split in splits])
    assert sorted(heights) == list(range(1, 21))
    assert data.preprocessing["labels"] == ["background/character01", "evaluation/character01"]


def test_it_is_downloaded_and_prepared_once(archives, capsys, tmp_path):
    first = load_dataset("omniglot")
    assert "100%" in capsys.readouterr().err
    for archive in archives:
        archive.unlink()
    assert load_dataset("omniglot").fingerprint() == first.fingerprint()
    assert capsys.readouterr().err == ""
    for cached in (tmp_path / "cache/prepared").iterdir():
        cached.write_bytes(cached.read_bytes()[:100])
    assert load_dataset("omniglot").fingerprint() == first.fingerprint()


def test_cropping_centres_the_ink_and_has_its_own_cache(archives):
    whole, cropped = load_dataset("omniglot"), load_dataset("omniglot", crop=True)
    assert np.array_equal(whole.train.y, cropped.train.y)
    assert whole.train.x[:, 0].any(axis=(1, 2)).all()
    assert cropped.train.x[:, 13:15].any(axis=(1, 2, 3)).all()
    assert not cropped.train.x[:, :5].any()


@pytest.mark.parametrize("crop", [False, True])
def test_an_image_file_is_prepared_as_in_training(archives, tmp_path, crop):
    data = load_dataset("omniglot", crop=crop)
    with ZipFile(archives[0]) as archive:
        file = archive.extract(archive.namelist()[5], tmp_path)
    x, _ = read_examples(tmp_path / file, data.preprocessing)
    assert any(
        np.array_equal(x[0], seen) for split in (data.train, data.validation, data.test) for seen in split.x
    )


def test_a_download_with_the_wrong_checksum_is_not_kept(archives, tmp_path):
    archives[0].write_bytes(b"<html>Please log in</html>")
    with pytest.raises(InputError, match="wrong checksum"):
        load_dataset("omniglot")
    assert not list((tmp_path / "cache/omniglot").iterdir())


def test_without_a_copy_or_a_download_the_message_says_what_to_put_where(tmp_path):
    with pytest.raises(InputError) as raised:
        load_dataset("omniglot")
    for part in (*omniglot.SOURCE.checksums, omniglot.SOURCE.address, str(tmp_path / "data/omniglot")):
        assert part in str(raised.value)


def test_other_drawings_under_omniglots_name_are_refused(archives, site, tmp_path):
    load_dataset("omniglot")  # what is cached must not hide the wrong copy
    copy = shutil.copytree(site, tmp_path / "data/omniglot") / archives[0].name
    with ZipFile(archives[0]) as source, ZipFile(copy, "w", ZIP_DEFLATED) as target:
        for name in source.namelist()[:-1]:
            target.writestr(name, source.read(name))
    with pytest.raises(InputError, match="19 drawings are not Omniglot's"):
        load_dataset("omniglot")
    copy.write_bytes(b"cut short")
    with pytest.raises(InputError, match="cannot be read"):
        load_dataset("omniglot")


@pytest.mark.slow
def test_real_omniglot_has_the_papers_splits(real_data):
    real_data("omniglot")
    data = load_dataset("omniglot")
    assert [len(split.y) for split in (data.train, data.validation, data.test)] == [22_722, 4_869, 4_869]
    assert len(set(data.preprocessing["labels"])) == data.classes == 1623
    assert 0.05 < data.train.x.mean() < 0.15
