"""Finds the class names and keypoints that apply to a folder of labels."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from dsclean.formats.yolo.classes import Classes, find_names_file, make_classes, read_names_file
from dsclean.formats.yolo.config import Config
from dsclean.formats.yolo.config_files import read_config
from dsclean.formats.yolo.folder_pairs import FolderPair
from dsclean.formats.yolo.folders import has_identities
from dsclean.formats.yolo.joined_rows import sample_shapes
from dsclean.formats.yolo.rows import RowFormat
from dsclean.model.class_lists import moved_classes
from dsclean.model.faults import Fault
from dsclean.model.labels import RivalList
from dsclean.model.settings import Settings
from dsclean.storage import Tree, paths
from dsclean.text.wording import some


class RowFormats:
    """Reads each file of names once."""

    def __init__(
        self,
        tree: Tree,
        settings: Settings,
        folder_pairs: Iterable[FolderPair],
        configs: Sequence[Config] = (),
    ) -> None:
        self._configs = configs
        self._tree, self._settings = tree, settings
        self._read: dict[str, Classes | None] = {}
        self._found: dict[str, str | None] = {}
        self._unnamed: list[str] = []
        self.faults: list[Fault] = []
        by_config: dict[int, list[str]] = {}
        for pair in folder_pairs:
            by_config.setdefault(id(pair.config), []).append(pair.labels)
        self._shapes = {key: sample_shapes(tree, own) for key, own in by_config.items()}

    def of(self, folder_pair: FolderPair) -> RowFormat:
        found = self._plain(folder_pair)
        if not has_identities(self._tree, folder_pair.labels):
            return found
        return found._replace(identities="needed")

    def _plain(self, folder_pair: FolderPair) -> RowFormat:
        config, path = folder_pair.config, self._settings.labels
        if path is None and (given := self._given_from_outside(config)):
            return given
        if path is None and config is None:
            nearby = [folder_pair.labels, *paths.ancestors(folder_pair.labels), folder_pair.folder]
            path = next(filter(None, map(self._names_in, nearby)), None)
        classes = self._classes(path) if path else config.classes if config else None
        if classes is None and self._tree.is_folder(folder_pair.labels):
            self._unnamed.append(folder_pair.labels or ".")
        if classes and path is None:
            classes = classes._replace(rivals=self._rivals(folder_pair, classes))
        shapes = self._shapes[id(config)]
        if config and config.is_yaml and config.parsed:
            return RowFormat(classes, config.keypoints, config.path, shapes)
        return RowFormat(classes, shapes=shapes)

    def _rivals(self, folder_pair: FolderPair, own: Classes) -> tuple[RivalList, ...]:
        """Find the lists that give the config's classes other ids, for the same label files.

        These are other configs, and the classes.txt that labelImg saves beside the labels.
        """
        others = [
            config.classes
            for config in self._configs
            if any(paths.is_under(folder_pair.folder, place) for place in config.places)
        ]
        if path := self._names_in(folder_pair.labels):
            # No trainer reads this file, so its own faults do not matter.
            others.append(read_names_file(self._tree, path, self._settings)[0])
        return tuple(
            RivalList(other.labels.path, moved)
            for other in others
            if other and (moved := moved_classes(other.names, own.names))
        )

    def _given_from_outside(self, own: Config | None) -> RowFormat | None:
        """A data.yaml that --trainer names wins over the dataset's own."""
        given, store = self._settings.trainer_config, self._tree.store
        if not (given and (names := given.classes.by_id)):
            return None
        if own and not store.remote and store.real(own.path) == store.real(names.file):
            return None
        classes = make_classes(names.file, dict(enumerate(names.value)))
        return RowFormat(classes, given.keypoints, names.file, self._shapes[id(own)])

    def skipped(self) -> list[str]:
        if not self._unnamed:
            return []
        return [
            f"Class ids were not checked in {some(dict.fromkeys(self._unnamed))}, because "
            "there are no usable class names; name a file of them with --labels."
        ]

    def _names_in(self, folder: str) -> str | None:
        if folder not in self._found:
            self._found[folder] = find_names_file(self._tree, [folder])
        return self._found[folder]

    def _classes(self, path: str) -> Classes | None:
        if path not in self._read:
            if paths.suffix(path) in (".yaml", ".yml", ".data"):
                config = read_config(self._tree, path, self._settings)
                self._read[path], faults = config.classes, config.faults
            else:
                self._read[path], faults = read_names_file(self._tree, path, self._settings)
            self.faults += faults
        return self._read[path]
