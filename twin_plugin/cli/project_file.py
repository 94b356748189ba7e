"""`cracktwin.toml`: the options that a firm sets once, as defaults for each command."""

import os
from pathlib import Path

from schemas.errors import InputError

USUAL_NAME = "cracktwin.toml"
# What describes one flight, and above all where its results go, is no firm's setting.
SETTINGS: dict[str, dict[str, type]] = {
    "inspect": {
        **dict.fromkeys(("standard", "device", "project", "inspector", "units", "model"), str),
        "grading": Path,
        "logo": Path,
        "aim_mm": float,
        "ifc_proxies": bool,
    },
    "detect": {"model": str, "device": str},
    "fe": {"concrete": str, "reinforcement": str, "cover": float, "refine": float},
}
KINDS = {str: "a text in quotes", Path: "a path in quotes", float: "a number, without quotes", bool: "true or false"}
WRITTEN_AS: dict[type, set[type]] = {str: {str}, Path: {str}, float: {int, float}, bool: {bool}}
CHOICES = {"device": ("auto", "cpu", "cuda"), "units": ("mm", "in")}


def plain(name: str) -> str:
    return "_".join(name.casefold().replace("-", " ").split())


def setting(path: Path, command: str, name: str, value: object) -> object:
    if (kind := SETTINGS[command].get(name)) is None:
        raise InputError(f"{path}: [{command}] has no setting {name[:40]}. Use {', '.join(SETTINGS[command])}.")
    if type(value) not in WRITTEN_AS[kind]:
        raise InputError(f"{path}: {name} in [{command}] is {str(value)[:40]}. Write it as {KINDS[kind]}.")
    if name in CHOICES and (value := plain(str(value))) not in CHOICES[name]:
        raise InputError(f"{path}: {name} in [{command}] is {str(value)[:40]}. Use {' or '.join(CHOICES[name])}.")
    is_file = kind is Path or (name == "model" and str(value).endswith(".safetensors"))
    return str(path.parent / os.path.expanduser(str(value))) if is_file else value


def read_project_file(path: Path) -> dict[str, dict[str, object]]:
    """By command and option. Paths are from the file's own folder."""
    from schemas.texts import read_toml

    tables = read_toml(path, "Check the path given to --settings.")
    found: dict[str, dict[str, object]] = {}
    for heading, table in tables.items():
        if (command := plain(heading)) not in SETTINGS or not isinstance(table, dict):
            headings = ", ".join(f"[{name}]" for name in SETTINGS)
            raise InputError(f"{path}: {heading[:40]} is no command's table. Put each setting under {headings}.")
        for name, value in table.items():
            found.setdefault(command, {})[plain(name)] = setting(path, command, plain(name), value)
    return found
