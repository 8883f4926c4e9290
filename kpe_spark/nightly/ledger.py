"""What has been read, known by its content.

A file of lines has a *trail*: for each line, a digest of the content up to its end. Two trails say
whether one file begins with the other, so neither file need still exist.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable

import msgspec

from kpe_spark.formats.locations import Location

DIGEST_BYTES = 8
MARKED_LINES = (1, 2, 4, 8, 16)


class Content(msgspec.Struct, array_like=True, frozen=True):
    """The first `lines` lines of a file, which take `size` bytes once decompressed.

    A file that is not made of lines has none, and its digest covers all of it. `marks` are the
    digests at `MARKED_LINES`, by which related contents find each other.
    """

    lines: int
    digest: int
    size: int
    marks: tuple[int, ...] = ()
    trail: str | None = None
    trail_start: int = 0

    @property
    def key(self) -> tuple[int, int]:
        return self.lines, self.digest


NOTHING = Content(0, 0, 0)


class Ledger:
    def __init__(
        self, contents: Iterable[Content], locate_trail: Callable[[str], Location]
    ) -> None:
        self._locate_trail = locate_trail
        self._contents: dict[tuple[int, int], Content] = {}
        self._by_mark: dict[int, list[tuple[int, int]]] = defaultdict(list)
        self._by_last_mark: dict[tuple[int, ...], list[tuple[int, int]]] = defaultdict(list)
        for content in contents:
            self.add(content)

    @property
    def contents(self) -> list[Content]:
        return list(self._contents.values())

    def add(self, content: Content) -> None:
        if content.key not in self._contents:
            self._contents[content.key] = content
            self._by_last_mark[content.marks[-1:]].append(content.key)
            for mark in content.marks:
                self._by_mark[mark].append(content.key)

    def extend(self, start: Content, content: Content) -> None:
        """Record `content`, which begins with `start` and so has its trail too."""
        if start.key in self._contents:
            self._contents[start.key] = msgspec.structs.replace(start, trail=None)
        self.add(content)

    def holds(self, content: Content) -> bool:
        """Whether all of it has been read, by itself or as the beginning of something longer."""
        if content.key in self._contents or content.key == NOTHING.key:
            return True
        keys = self._by_mark.get(content.marks[-1], ()) if content.marks else ()
        longer = (self._contents[key] for key in keys if key[0] > content.lines)
        return any(self._begins_with(known, content) for known in longer)

    def beginning_of(self, content: Content) -> Content:
        """The longest content already read that this one begins with."""
        keys = sorted(key for mark in content.marks for key in self._by_last_mark.get((mark,), ()))
        shorter = (self._contents[key] for key in reversed(keys) if key[0] < content.lines)
        return next((known for known in shorter if self._begins_with(content, known)), NOTHING)

    def _begins_with(self, longer: Content, shorter: Content) -> bool:
        if not longer.trail:
            return False
        place = (longer.trail_start + shorter.lines - 1) * DIGEST_BYTES
        with self._locate_trail(longer.trail).open() as trail:
            return int.from_bytes(trail.read_at(DIGEST_BYTES, place), "little") == shorter.digest
