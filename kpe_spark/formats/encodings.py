"""Text that does not say its encoding. charset-normalizer finds it."""

from charset_normalizer import from_bytes

WESTERN = "cp1252"

# Left to choose among all encodings, detectors take English with one accent for Polish or Greek.
_CANDIDATES = ["utf_8", "utf_16", WESTERN]
# At the default of 0.2, a few typographic marks in a short text count as noise.
_MOST_NOISE = 0.5


def find_encoding(sample: bytes) -> str | None:
    match = from_bytes(sample, cp_isolation=_CANDIDATES, threshold=_MOST_NOISE).best()
    return match.encoding if match else None


def is_utf8(text: bytes) -> bool:
    try:
        text.decode()
    except UnicodeDecodeError:
        return False
    return True


def from_western(line: bytes) -> bytes:
    """The line in UTF-8. One that is damaged UTF-8 stays as it is, to be set aside."""
    text = line.decode(WESTERN, "replace")
    if not line.decode(errors="ignore").isascii():
        from ftfy.badness import is_bad

        if is_bad(text):
            return line
    return line if "\ufffd" in text else text.encode()
