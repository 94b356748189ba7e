"""The STEP text of an IFC file: its strings, and its statements by number."""

import re
from collections.abc import Mapping

BEYOND_ASCII = re.compile(r"[^\x00-\x7f]+")
UNPRINTABLE = re.compile(r"[^ -~\U00010000-\U0010ffff]+|[\U00010000-\U0010ffff]+")
# Strings and comments may hold anything, semicolons and numbers too. After \S\, even an apostrophe is a letter.
STRING = rb"'(?:[^'\\]++|\\(?:\\|S\\.|X[024]?\\|P.\\)?)*+'"
STATEMENT = re.compile(
    rb"(?:\s++|/\*.*?\*/)*+((?:#(\d++))?(?:[^;'/]++|%b|/\*.*?\*/|/)*+;)([ \t]*+\r?\n)?" % STRING, re.DOTALL
)


def escaped(run: re.Match[str]) -> str:
    """Characters that a STEP string cannot hold as they are."""
    mark, encoding = ("X4", "utf-32-be") if max(run[0]) > "\uffff" else ("X2", "utf-16-be")
    return f"\\{mark}\\{run[0].encode(encoding, 'replace').hex().upper()}\\X0\\"


def quoted(text: str) -> str:
    return "'" + UNPRINTABLE.sub(escaped, text.replace("\\", "\\\\").replace("'", "''")) + "'"


def highest_number(content: bytes, at_least: int) -> int:
    """Of the entities that the text has or refers to. Only numbers that could be above `at_least` are looked at."""
    digits = str(at_least)
    larger = [
        f"{digits[:at]}[{int(digit) + 1}-9]\\d{{{len(digits) - at - 1}}}"
        for at, digit in enumerate(digits)
        if digit < "9"
    ]
    pattern = "|".join([*larger, f"\\d{{{len(digits) + 1},{max(9, len(digits) + 1)}}}"])
    return max([at_least, *map(int, re.findall(rf"#({pattern})\s*[=,)]".encode(), content))])


def with_statements(content: bytes, changed: Mapping[int, bytes]) -> bytes:
    """With the statements of these numbers replaced, or taken out where the new one is empty.

    Raises `LookupError` if the text cannot be followed to all of them.
    """
    if not changed:
        return content
    parts, done, at, left = [], 0, 0, set(changed)
    while found := STATEMENT.match(content, at):
        at = found.end()
        if found[2] and (new := changed.get(int(found[2]))) is not None:
            parts += [content[done : found.start(1)], new]
            done = found.end(1) if new else at
            left.discard(int(found[2]))
    if left:
        raise LookupError(min(left))
    return b"".join([*parts, content[done:]])
