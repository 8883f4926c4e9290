"""JSON that is not one value a line, streamed: arrays, indented objects, and an API's envelope.

The parser finds where each value ends. After a broken one, reading resumes at the next record.
"""

import json
import re
from collections.abc import Callable, Iterator

from kpe_spark.formats.batch import (
    BATCH_BYTES,
    BATCH_ROWS,
    MAX_COLUMNS,
    MAX_DEPTH,
    MAX_RAW_BYTES,
    MAX_RECORD_BYTES,
    Place,
    Reason,
    SetAside,
    set_aside,
)
from kpe_spark.formats.lines import Lines

# A Twitter archive's files are scripts that assign an array to a name.
ASSIGNMENT = re.compile(r"\s*((?:window\.YTD|Grailbird\.data)\.[\w.]+)\s*=\s*(?=\[)")

_LISTS = ("orderedItems", "items", "results", "statuses", "data", "records", "posts", "documents")
_SEPARATORS = re.compile(r"[ \t\r\n,\[\]]*")
_MEMBER = re.compile(r'[\s,]*"([^"\\]*)"\s*:\s*')
_LIST_END = re.compile(r"[\s,]*\]")
_OBJECT_END = re.compile(r"\s*\}")
_CLOSED_EARLY = re.compile(r'\s*+,?\s*+"[^"\\]*+"\s*+:')
_LINE_START = re.compile(r"(?:\A|\n)([ \t]*)[\[},]* ?\Z")
_MONGO_NUMBER = re.compile(r"Number(?:Int|Long)\((-?\d+)\)(?=,? ?\r?\n)")
_SHORTEST_WINDOW = 1 << 12
_TOO_DEEP = object()
_decode = json.JSONDecoder().raw_decode

Damage = Callable[[], str | None]


class Values:
    """The records of a file, as blocks of their JSON. `chunks` are UTF-8."""

    def __init__(self, file: str, chunks: Iterator[bytes], in_envelope: bool) -> None:
        self._file, self._chunks, self._in_envelope = file, chunks, in_envelope
        self._text = ""  # as Latin-1, so that a character is a byte
        self._at = 0
        self._dropped = 0
        self._line, self._counted = 1, 0
        self._window = _SHORTEST_WINDOW
        self._keys: set[str] = set()
        self._open_lists = 0
        self._open_objects = 0

    def blocks(self, damage: Damage, rows: int = BATCH_ROWS) -> Iterator[Lines | SetAside]:
        """`damage()` says why the chunks ended early, if they did."""
        values: list[bytes] = []
        positions: list[int] = []
        numbers: list[int] = []
        for place, value in self._values(damage):
            if isinstance(value, SetAside):
                yield value
                continue
            values.append(value)
            positions.append(place.position)
            numbers.append(place.line or 1)
            if len(values) == rows or self._position - positions[0] > BATCH_BYTES:
                yield Lines(values, positions, numbers)
                values, positions, numbers = [], [], []
        if values:
            yield Lines(values, positions, numbers)

    def _values(self, damage: Damage) -> Iterator[tuple[Place, bytes | SetAside]]:
        self._hold(BATCH_BYTES)
        self._at = len(self._text) - len(self._text.removeprefix("\xef\xbb\xbf"))
        if assignment := ASSIGNMENT.match(self._text, self._at):
            self._at = assignment.end()
        while self._find_value():
            place = self._place()
            value, length = self._parse(0)
            if length and not _CLOSED_EARLY.match(self._text, self._at + length):
                if isinstance(value, dict) and len(self._keys) < MAX_COLUMNS:
                    self._keys.update(value)
                yield place, self._take(length)
                continue
            broken = self._take_broken().rstrip(b", \t\r\n")
            is_last = not self._hold(1)
            if self._position - place.position > MAX_RECORD_BYTES:
                detail = f"the limit is {MAX_RECORD_BYTES >> 20} MiB a record"
                yield place, set_aside(self._file, place, Reason.TOO_LONG, detail, broken)
            elif is_last and (why := damage()):
                yield place, set_aside(self._file, place, Reason.DAMAGED_FILE, why, broken)
            else:
                yield place, broken.removesuffix(b"]") if is_last and self._open_lists else broken
            if is_last:
                return
        if damage() or self._open_lists > 0:
            place, detail = self._place(), damage() or "the array has no end"
            yield place, set_aside(self._file, place, Reason.DAMAGED_FILE, detail)

    def _find_value(self) -> bool:
        """Moves to the next record, past brackets, commas and the rest of any envelope."""
        while self._hold(_SHORTEST_WINDOW):
            if self._open_objects and (end := _LIST_END.match(self._text, self._at)):
                self._at, self._open_lists = end.end(), 0
                self._leave_envelope()
            elif between := _SEPARATORS.match(self._text, self._at)[0]:  # type: ignore[index]
                self._at += len(between)
                self._open_lists += between.count("[") - between.count("]")
            elif self._text[self._at] == ";" and not self._open_lists:
                self._at += 1
            elif not self._in_envelope or self._open_objects or not self.enter_envelope():
                return True
        return False

    def enter_envelope(self) -> bool:
        """Moves into the list of the object here, such as its `items` or `message.items`."""
        self._hold(BATCH_BYTES)
        offset, levels = 1, 1
        while member := _MEMBER.match(self._text, self._at + offset):
            offset, opener = member.end() - self._at, self._text[member.end() : member.end() + 1]
            if member[1] in _LISTS and opener == "[":
                self._at += offset + 1
                self._open_lists, self._open_objects = 1, levels
                return True
            if member[1] == "message" and opener == "{":
                offset, levels = offset + 1, levels + 1
            else:
                offset += self._parse(offset)[1]
        return False

    def _leave_envelope(self) -> None:
        while self._open_objects and self._hold(_SHORTEST_WINDOW):
            if member := _MEMBER.match(self._text, self._at):
                self._at = member.end()
                length = self._parse(0)[1]
                self._at += length
            elif end := _OBJECT_END.match(self._text, self._at):
                self._at, self._open_objects = end.end(), self._open_objects - 1
            else:
                break
        self._open_objects = 0

    def _parse(self, offset: int) -> tuple[object, int]:
        """The value this far ahead, and its length, which is 0 if it is broken or too long."""
        size = self._window
        while True:
            self._hold(offset + size)
            # An error costs as much as the text is long, so the parser sees only a window of it.
            window = self._text[self._at + offset : self._at + offset + size]
            try:
                value, length = _decode(window)
            except json.JSONDecodeError as error:
                is_cut = error.pos > size - 32 or error.msg.startswith("Unterminated string")
                if is_cut and len(window) == size < MAX_RECORD_BYTES:
                    size = min(4 * size, MAX_RECORD_BYTES)
                    continue
            except RecursionError:
                return _TOO_DEEP, 0
            except ValueError:
                pass
            else:
                self._window = min(max(_SHORTEST_WINDOW, 8 * length), MAX_RECORD_BYTES)
                return value, length
            self._window = _SHORTEST_WINDOW
            return None, 0

    def _take_broken(self) -> bytes:
        """All up to the next object that is indented like this one, or has a record's keys."""
        line_start = _LINE_START.search(self._text[max(0, self._at - 100) : self._at])
        aligned = rf"\n{line_start[1]}(?:\}}?, ?)?(?=\{{)|" if line_start else ""
        next_record = re.compile(aligned + r'([,[}]) ?(?=\{")')
        first_key = _MEMBER.match(self._text, self._at + 1)
        beginning, offset = b"", 1
        while True:
            if found := next_record.search(self._text, self._at + offset):
                offset = found.end() - self._at
                if not found[1]:
                    break
                value, _ = self._parse(offset)
                if self._is_record(value, found[1], first_key and first_key[1]):
                    break
                if value is _TOO_DEEP:
                    offset += MAX_DEPTH * 4  # all within it, and each try at them is slow
            else:
                held = len(self._text) - self._at
                if self._hold(held + 1) == held:
                    offset = held
                    break
                offset = max(offset, held - 128)
            if offset > MAX_RECORD_BYTES or (beginning and offset > BATCH_BYTES):
                beginning = beginning or self._text[self._at :][:MAX_RAW_BYTES].encode("latin-1")
                self._at, offset = self._at + offset, 0
        rest = self._take(offset)
        return beginning or rest

    def _is_record(self, value: object, follows: str, first_key: str | None) -> bool:
        if not isinstance(value, dict):
            return False
        if not self._keys:
            return follows != "[" and (first_key is None or first_key in value)
        return 2 * len(self._keys.intersection(value)) > len(value)

    def _take(self, length: int) -> bytes:
        self._at += length
        return self._text[self._at - length : self._at].encode("latin-1")

    @property
    def _position(self) -> int:
        return self._dropped + self._at

    def _place(self) -> Place:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return Place(self._position, self._line)

    def _hold(self, size: int) -> int:
        """Reads until this much lies ahead, or the file ends. Gives how much does."""
        held = len(self._text) - self._at
        if held >= size or not (chunk := next(self._chunks, b"")):
            return held
        chunks = [chunk]
        wanted = max(size, min(2 * held, MAX_RECORD_BYTES)) - held
        while sum(map(len, chunks)) < wanted and (chunk := next(self._chunks, b"")):
            chunks.append(chunk)
        spent = max(0, self._at - 100)  # the start of the line shows the indentation
        self._place()
        self._text = self._text[spent:] + b"".join(chunks).decode("latin-1")
        self._at = self._counted = self._at - spent
        self._dropped += spent
        if "NumberInt(" in self._text:  # AMiner's dumps come from MongoDB's shell
            self._text = _MONGO_NUMBER.sub(lambda it: it[1].ljust(len(it[0])), self._text)
        return len(self._text) - self._at
