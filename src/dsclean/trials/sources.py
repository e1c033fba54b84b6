"""How a dataset reaches a worker: as a pickle, or as the name of a function in a file."""

from __future__ import annotations

import io
import marshal
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import cloudpickle

from dsclean.errors import UsageError
from dsclean.text.wording import did_you_mean
from dsclean.trials.crashes import error_text, is_library

_WAY_OUT = "pass a function that makes the dataset instead, so that each worker makes its own"
# Scripts often set these at the top, and they decide whether an image loads.
_SWITCHES = (("PIL.ImageFile", "LOAD_TRUNCATED_IMAGES"), ("PIL.Image", "MAX_IMAGE_PIXELS"))


class Pickled:
    """A dataset, or a function that makes one, with the `boxes` function."""

    def __init__(self, dataset: object, boxes: object) -> None:
        self._is_maker = isinstance(dataset, type) or (
            callable(dataset) and not hasattr(dataset, "__getitem__")
        )
        if not self._is_maker:
            count_samples(dataset)
        self._argv = list(sys.argv)
        self._switches = [
            (module, name, getattr(sys.modules[module], name))
            for module, name in _SWITCHES
            if hasattr(sys.modules.get(module), name)
        ]
        try:
            self._content = _dumps((dataset, boxes))
        except Exception as error:
            raise _cannot_reach(error) from error

    def __call__(self, seed: Callable[[], object]) -> tuple[object, object]:
        sys.argv = self._argv
        for module, name, value in self._switches:
            setattr(import_module(module), name, value)
        try:
            dataset, boxes = pickle.loads(self._content)
        except Exception as error:
            raise _cannot_reach(error) from error
        seed()
        return dataset() if self._is_maker else dataset, boxes


class InFile(NamedTuple):
    """Functions in a Python file. Only workers import it, so what it prints is in no report."""

    path: str
    function: str
    boxes: str | None

    def __call__(self, seed: Callable[[], object]) -> tuple[object, object]:
        sys.argv = [self.path]  # the file may parse its arguments when it is imported
        seed()
        module = _import_file(os.path.abspath(self.path))
        boxes = self._find(module, self.boxes) if self.boxes else None
        seed()  # again, for the libraries that the file imported
        return self._find(module, self.function)(), boxes

    def _find(self, module: ModuleType, name: str) -> Any:
        if not hasattr(module, name):
            raise UsageError(f"{self.path} has no function {name}{did_you_mean(name, dir(module))}")
        if not callable(function := getattr(module, name)):
            raise UsageError(f"{name} in {self.path} is not a function; write one that returns it")
        return function


def count_samples(dataset: Any) -> int:
    """Return the length of a dataset. Raise UsageError if it is not a dataset, or is empty."""
    kind = type(dataset).__name__
    if isinstance(dataset, str | bytes | os.PathLike):
        raise UsageError("trial takes a dataset object, not a path; for files, use scan")
    if not (hasattr(dataset, "__len__") and hasattr(dataset, "__getitem__")):
        hint = "; give its .dataset" if hasattr(dataset, "dataset") else ""
        raise UsageError(f"trial needs an object with __len__ and __getitem__, not {kind}{hint}")
    try:
        samples = len(dataset)
    except Exception as error:
        raise UsageError(f"len() of the {kind} raised {error_text(error)}") from error
    if not samples:
        raise UsageError(f"the {kind} has no samples; check the paths that it is made from")
    return samples


def _cannot_reach(error: Exception) -> UsageError:
    return UsageError(f"the dataset cannot reach the workers ({error_text(error)}); {_WAY_OUT}")


def _import_file(path: str) -> ModuleType:
    folder, name = os.path.split(os.path.splitext(path)[0])
    sys.path[:0] = [folder, os.getcwd()]
    # A file in a package may use relative imports.
    while os.path.isfile(os.path.join(folder, "__init__.py")):
        folder, package = os.path.split(folder)
        name = f"{package}.{name}"
    if folder not in sys.path:
        sys.path.insert(0, folder)
    spec = spec_from_file_location(name, path)
    assert spec is not None and spec.loader is not None  # the name ends in .py
    module = module_from_spec(spec)
    sys.modules.setdefault(name, module)
    spec.loader.exec_module(module)
    return module


def _dumps(value: object) -> bytes:
    """Pickle a value, with the code of the classes and functions that a worker cannot import."""

    @cache
    def copy_if_not_importable(name: str) -> None:
        module, top = sys.modules.get(name), name.partition(".")[0]
        if (
            module is not None
            and name not in {"__main__", *cloudpickle.list_registry_pickle_by_value()}
            and not is_library(getattr(module, "__file__", None) or "")
            and not any(finder.find_spec(top, None) for finder in sys.meta_path)
        ):
            cloudpickle.register_pickle_by_value(module)
            undo.callback(cloudpickle.unregister_pickle_by_value, module)

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, item: object) -> Any:
            if isinstance(item, CodeType):  # cloudpickle drops the file name, which findings need
                return marshal.loads, (marshal.dumps(item),)
            if isinstance(item, type | FunctionType) and isinstance(item.__module__, str):
                copy_if_not_importable(item.__module__)
            return super().reducer_override(item)

    with ExitStack() as undo, io.BytesIO() as content:
        Pickler(content).dump(value)
        return content.getvalue()
