"""Reading and checking a recipe of any kind, with errors that name the setting."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from resight.errors import ResightError
from resight.models.settings import Settings


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise ResightError(f"{path} is not TOML in UTF-8: {error}") from error


def checked[T: Settings](kind: type[T], values: dict[str, Any]) -> T:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        problems = [
            f"{_setting(e['loc'])}: "
            + ("no such setting" if e["type"] == "extra_forbidden" else e["msg"].removeprefix("Value error, "))
            for e in error.errors()
        ]
        raise ResightError(f"The recipe is not valid. {'; '.join(problems)}.") from error


def _setting(path: tuple[int | str, ...]) -> str:
    match path:
        case (table, int(number), key, *_):
            return f"{key}, in [[{table}]] number {number + 1}"
        case (*_, key):
            return str(key)
    return "recipe"
