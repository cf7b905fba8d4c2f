"""Find the user's modules that are not installed, so that workers can have them too."""

import os
import re
import site
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

import cloudpickle

from deap_hpo.errors import InputError

MAX_SOURCE_BYTES = 50_000_000
INSTALLED = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())

Sources = dict[str, dict[str, str]]  # a folder on the import path -> a file within it -> its text


def pickle_unimportable_modules_by_value() -> None:
    """Make pickles carry the code of modules that were loaded from a path, as no worker could import them."""
    for name, module in list(sys.modules.items()):
        if "." in name or name.startswith("__") or type(module) is not type(sys):
            continue
        file = vars(module).get("__file__")
        if not file or file.startswith(INSTALLED) or module.__name__ != name:
            continue
        if not any(finder.find_spec(name, None) for finder in sys.meta_path):
            cloudpickle.register_pickle_by_value(module)


def sources_named_in(pickled: bytes) -> Sources:
    """Return the uninstalled modules that a pickle names, and those that they import.

    Going by names rather than by what is loaded also finds the imports inside a function's body.
    """
    modules = _uninstalled_modules()
    wanted = [modules.pop(name) for name in list(modules) if name.encode() in pickled]
    sources: Sources = {}
    size = 0
    while wanted:
        module = wanted.pop()
        for file in _python_files(module):
            size += file.stat().st_size
            if size > MAX_SOURCE_BYTES:
                raise InputError(
                    f"More than {MAX_SOURCE_BYTES // 10**6} MB of Python files would be sent to each host, "
                    f"{module} among them. Install that package on the hosts."
                )
            text = _text(file)
            sources.setdefault(str(module.parent), {})[str(file.relative_to(module.parent))] = text
            imports = " ".join(line for line in text.splitlines() if "import" in line)
            wanted += [modules.pop(name) for name in modules.keys() & re.findall(r"\w+", imports)]
    return sources


def make_importable(sources: Sources, scratch: Path) -> None:
    """Import from the original folder where this host has the same files in it, and else from a copy."""
    for number, (folder, files) in enumerate(sources.items()):
        root = Path(folder)
        if not all(os.access(root / name, os.R_OK) and _text(root / name) == files[name] for name in files):
            root = scratch / str(number)
            for name, text in files.items():
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                (root / name).write_text(text, encoding="latin-1", newline="")
        sys.path.insert(0, str(root))


def _python_files(module: Path) -> Iterator[Path]:
    if module.suffix == ".py" and module.is_file():
        yield module
    # No import reaches into ".git" or "python3.14", and a link may lead in a circle.
    elif module.name.isidentifier() and module.is_dir():
        for inner in module.glob("*"):
            if not (inner.is_symlink() and inner.is_dir()):
                yield from _python_files(inner)


def _text(file: Path) -> str:
    return file.read_bytes().decode("latin-1")  # keeps every byte, whatever the file's encoding


def _uninstalled_modules() -> dict[str, Path]:
    modules: dict[str, Path] = {}
    for folder in (Path(entry).absolute() for entry in sys.path):
        if not str(folder).startswith(INSTALLED) and folder.name != "site-packages":  # say, from PYTHONPATH
            packages = {file.parent for file in folder.glob("[!.]*/*.py")}
            packages |= {path for path in folder.glob("*") if path.name in sys.modules and path.is_dir()}
            for path in [*packages, *folder.glob("*.py")]:
                modules.setdefault(path.name.removesuffix(".py"), path)
    modules.pop("deap_hpo", None)  # each host has its own
    return {name: path for name, path in modules.items() if name.isidentifier()}
