"""Find the user's modules that are not installed, so that workers can have them too."""

import re
import site
import sys
import sysconfig
from pathlib import Path

import cloudpickle

from deap_hpo.errors import InputError

MAX_SOURCE_BYTES = 50_000_000
INSTALLED = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())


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


def sources_named_in(pickled: bytes) -> dict[str, str]:
    """Return, by relative path, the uninstalled modules that a pickle names, and those that they name.

    Going by names rather than by what is loaded also finds the imports inside a function's body.
    """
    modules = _uninstalled_modules()
    wanted = [modules.pop(name) for name in list(modules) if name.encode() in pickled]
    sources: dict[str, str] = {}
    size = 0
    while wanted:
        module = wanted.pop()
        for file in filter(Path.is_file, module.rglob("*.py") if module.is_dir() else [module]):
            size += file.stat().st_size
            if size > MAX_SOURCE_BYTES:
                raise InputError(
                    f"More than {MAX_SOURCE_BYTES // 10**6} MB of Python files would be sent to each host, "
                    f"{module} among them. Install that package on the hosts."
                )
            text = file.read_bytes().decode(errors="surrogateescape")
            sources[str(file.relative_to(module.parent))] = text
            wanted += [modules.pop(name) for name in modules.keys() & re.findall(r"\w+", text)]
    return sources


def write_sources(sources: dict[str, str], folder: Path) -> None:
    for name, text in sources.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode(errors="surrogateescape"))


def _uninstalled_modules() -> dict[str, Path]:
    modules: dict[str, Path] = {}
    for folder in (Path(entry).absolute() for entry in sys.path):
        if not str(folder).startswith(INSTALLED):
            packages = {file.parent for file in folder.glob("[!.]*/*.py")}
            for path in [*packages, *folder.glob("*.py")]:
                modules.setdefault(path.name.removesuffix(".py"), path)
    modules.pop("deap_hpo", None)  # each host has its own
    return {name: path for name, path in modules.items() if name.isidentifier()}
