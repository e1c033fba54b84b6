"""Finds the lines of a split list that its loaders cannot follow as they are written.

There are two kinds of list. Most loaders read ids from ImageSets, and PaddleDetection reads pairs.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from dsclean.formats.shared.foreign_paths import inside_dataset, leads_to_source
from dsclean.formats.shared.list_syntax import OddLines
from dsclean.formats.shared.split_lists import listed_names
from dsclean.formats.shared.text_files import TextFile
from dsclean.formats.voc.lists import Entry, SplitList, first_pair, has_pair, home_of
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.settings import Settings
from dsclean.storage import Tree, paths

_MARKS = (Cause.BYTE_ORDER_MARK, Cause.STRAY_BYTE_ORDER_MARK)


def _kind_of(tree: Tree, path: str, file: TextFile, settings: Settings) -> str:
    """Return "id", "pair" or "".

    A list in ImageSets can be of either kind. The trainer decides if there is one, because what
    most lines are can change when `clean` drops some.
    """
    if "/imagesets/" not in f"/{path.lower()}":
        return "pair" if first_pair(tree, path) else ""
    loader = settings.loader
    if loader and loader.fails_on(Cause.LIST_SYNTAX, "id-as-path"):
        return "id"
    if loader and loader.fails_on(Cause.LIST_SYNTAX, "one-path"):
        return "pair" if has_pair(file.lines) else "id"
    return "pair" if first_pair(tree, path) else "id"


class SyntaxCheck:
    def __init__(
        self,
        tree: Tree,
        split_list: SplitList,
        file: TextFile,
        images_of: Callable[[Entry], Sequence[str]],
        settings: Settings,
    ) -> None:
        self._tree, self._file, self._images_of = tree, file, images_of
        self._path, self._home = split_list.path, home_of(split_list)
        self._odd = OddLines(split_list.path, file)
        self._kind = _kind_of(tree, split_list.path, file, settings) if split_list.split else ""
        names = listed_names(file.lines if "#" in file.decoded.text else ())
        self._comments = {number for number, name in names if name.startswith("#")}
        for fault in file.faults:
            if self._kind and fault.cause in _MARKS:
                fault.variant = f"{self._kind}s"

    def see(self, entry: Entry) -> Entry:
        text = self._file.lines[entry.line - 1].rstrip("\r\n")
        self._comments.discard(entry.line)  # a name can start with # too
        if entry.position is None or "\ufeff" in text:
            return entry  # these have findings of their own
        if self._kind == "id" and not f"/{entry.xml[:-4]}".endswith(f"/{text}"):
            self._see_id(entry, text)
        elif self._kind == "pair" and text.split()[:2] != [entry.image, entry.xml]:
            self._see_pair(entry, text)
        return entry

    def faults(self) -> Iterator[Fault]:
        if self._kind:
            self._odd.add_blank_lines(f"blank-{self._kind}")
            for line in sorted(self._comments):
                self._see_comment(line)
        return self._odd.faults()

    def _see_comment(self, line: int) -> None:
        # In a list of pairs, two words pass for paths that do not exist, and are skipped.
        if self._kind == "id" or len(self._file.lines[line - 1].split()) < 2:
            self._odd.add(line, f"comment-{self._kind}", "comment", "")

    def _see_id(self, entry: Entry, text: str) -> None:
        below = f"/{entry.xml}".rpartition("/Annotations/")
        id_ = (below[2] if below[1] else paths.name(entry.xml))[: -len(".xml")]
        if text.strip() == id_:
            self._odd.add(entry.line, "id-with-spaces", "spaces around the id", id_)
        elif text.strip().startswith(f"{id_} "):
            self._odd.add(entry.line, "id-with-flags", "more than the id", id_)
        else:
            self._odd.add(entry.line, "id-as-path", "a file's name in place of its id", id_)

    def _see_pair(self, entry: Entry, text: str) -> None:
        image = entry.image or next(iter(self._images_of(entry)), None)
        if image is None or not paths.is_within_root(image):
            return
        words, found = text.rstrip().removesuffix(entry.rest).split(), (image, entry.xml)
        new = " ".join(paths.relative(path, self._home) for path in found)
        if len(new.split()) > 2:
            return  # no spelling helps a name with a space
        new += entry.rest
        if entry.image is None:
            self._odd.add(entry.line, "one-path", "one path in place of two", new)
        elif "," in entry.gap:
            variant = "comma" if len(words) < 2 else "foreign-path"
            self._odd.add(entry.line, variant, "a comma between the paths", new)
        elif "\\" in text:
            self._odd.add(entry.line, "backslash", "backslashes, which only Windows follows", new)
        elif len(words) != 2 or not all(map(self._leads_to, words, found)):
            self._odd.add(entry.line, "foreign-path", "paths that do not exist as written", new)

    def _leads_to(self, written: str, found: str) -> bool:
        """Whether the path is right from any folder that a trainer may be given as the root."""
        tree = self._tree
        if any(
            inside_dataset(tree, base, written) == found for base in paths.ancestors(self._path)
        ):
            return True
        is_outward = paths.is_absolute(written) or paths.climbs_out(paths.resolve("", written))
        return not is_outward and leads_to_source(tree, written, found)
