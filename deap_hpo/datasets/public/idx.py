"""MNIST, Fashion-MNIST and EMNIST, which share the idx format. A sixth of the training set validates."""

import gzip
from collections.abc import Callable, Sequence
from string import ascii_uppercase, digits
from zipfile import ZipFile

import numpy as np

from deap_hpo.datasets.dataset import Dataset, Split
from deap_hpo.datasets.pixels import image_dataset
from deap_hpo.datasets.public.sources import Source
from deap_hpo.datasets.splitting import hold_out

_KINDS = ("images-idx3-ubyte.gz", "labels-idx1-ubyte.gz")
_MNIST_FILES = [f"{part}-{kind}" for part in ("train", "t10k") for kind in _KINDS]
_EMNIST_FILES = [f"emnist-balanced-{part}-{kind}" for part in ("train", "test") for kind in _KINDS]


def _listed(names: Sequence[str], *digests: str) -> dict[str, str]:
    return {name: f"sha256:{digest}" for name, digest in zip(names, digests, strict=True)}


MNIST = Source(
    "mnist",
    "https://storage.googleapis.com/cvdf-datasets/mnist/",
    _listed(
        _MNIST_FILES,
        "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
        "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
        "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
        "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
    ),
)
FASHION_MNIST = Source(
    "fashion-mnist",
    "https://storage.googleapis.com/tensorflow/tf-keras-datasets/",
    _listed(
        _MNIST_FILES,
        "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
        "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845",
        "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
        "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5",
    ),
)
EMNIST = Source(
    "emnist",
    "https://biometrics.nist.gov/cs_links/EMNIST/",
    _listed(["gzip.zip"], "fb9bb67e33772a9cc0b895e4ecf36d2cf35be8b709693c3564cea2a019fcda8e"),
)
EMNIST_SUBSET = Source(
    "emnist/balanced-subset",
    None,
    _listed(
        _EMNIST_FILES,
        "cbd8a786a7cd97ed700eb0aaca58bc77a5e8e15b52ac09c7f4d2fb11c047996f",
        "73809993f2a0662816683d8856e82500bded7bdd8b7cd3c151b6acf2ffa226cb",
        "6a82be933f80a00384ffc39ca7c327991a166813b159ff5f97b6a968fc5521e9",
        "116d86e9d14a22bbc0ae2f128caba6762adf418222fe25a0d3f9f820f3c7b1ce",
    ),
)
SUBSET_ROWS = (9120, 304)  # the last rows of Balanced's training and test sets

GARMENTS = "T-shirt/top,Trouser,Pullover,Dress,Coat,Sandal,Shirt,Sneaker,Bag,Ankle boot"
CHARACTERS = digits + ascii_uppercase + "abdefghnqrt"  # the other small letters look like their capitals


def mnist() -> Dataset:
    return _dataset(_read_files(MNIST), digits)


def fashion_mnist() -> Dataset:
    return _dataset(_read_files(FASHION_MNIST), GARMENTS.split(","))


def emnist() -> Dataset:
    return _dataset(_upright(_read_emnist_archive()), CHARACTERS)


def emnist_subset() -> Dataset:
    """Take the subset's own files where they exist, or else cut the same rows from all of EMNIST."""
    if any(map(EMNIST_SUBSET.find, _EMNIST_FILES)):
        parts = _read_files(EMNIST_SUBSET)
    else:
        whole = _read_emnist_archive()
        parts = [part.take(slice(-rows, None)) for part, rows in zip(whole, SUBSET_ROWS, strict=True)]
    return _dataset(_upright(parts), CHARACTERS)


def _dataset(parts: Sequence[Split], labels: Sequence[str]) -> Dataset:
    train, test = parts
    return image_dataset([*hold_out(train, 1 / 6), test], labels)


def _upright(parts: Sequence[Split]) -> list[Split]:
    """EMNIST stores its images transposed."""
    return [Split(np.ascontiguousarray(x.swapaxes(1, 2)), y) for x, y, _ in parts]


def _read_files(source: Source) -> list[Split]:
    return _read(list(source.checksums), lambda name: source.fetch(name).read_bytes())


def _read_emnist_archive() -> list[Split]:
    with ZipFile(EMNIST.fetch("gzip.zip")) as archive:
        return _read(_EMNIST_FILES, lambda name: archive.read(f"gzip/{name}"))


def _read(names: Sequence[str], content_of: Callable[[str], bytes]) -> list[Split]:
    x, y, test_x, test_y = (_parse(gzip.decompress(content_of(name))) for name in names)
    return [Split(x, y), Split(test_x, test_y)]


def _parse(content: bytes) -> np.ndarray:
    """The fourth byte is the number of axes; their big-endian sizes follow, then the values."""
    shape = np.frombuffer(content, ">u4", count=content[3], offset=4)
    return np.frombuffer(content, np.uint8, offset=4 + shape.nbytes).reshape(shape)
