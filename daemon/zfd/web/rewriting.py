"""Changing a TOML file to hold other content, while its comments and spelling stay.

The file is cut into tables, each with the comments above its header, so that those go wherever
the table goes. tomlkit changes the values within a table.
"""

import re
from dataclasses import dataclass, field
from typing import Any

import tomlkit

HEADER = re.compile(r"\s*(\[\[?)\s*([A-Za-z_][\w. ]*?)\s*\]\]?(\s*(?:#.*)?)")
SHAPE_KEYS = "rect", "circle", "polygon", "line", "between"

Content = dict[str, Any]


@dataclass
class _Table:
    above: list[str] = field(default_factory=lambda: [""])
    remark: str = ""
    body: list[str] = field(default_factory=list)
    parts: dict[str, list["_Table"]] = field(default_factory=dict)

    def values(self) -> Content:
        return {k.lower(): v for k, v in tomlkit.parse("\n".join(self.body)).unwrap().items()}


def rewrite(text: str, content: Content) -> str:
    """Return TOML with this content, written as `text` is wherever the two agree."""
    lines = _lines(_cut(text), content, ())
    return ("\r\n" if "\r\n" in text else "\n").join(lines).lstrip("\r\n") + "\n"


def _cut(text: str) -> _Table:
    root = table = _Table([])
    for line in text.splitlines():
        if not (header := HEADER.fullmatch(line)):
            table.body.append(line)
            continue
        above: list[str] = []
        while table.body and table.body[-1].lstrip().startswith("#"):
            above.insert(0, table.body.pop())
        if table is root and not table.body:  # the file's own heading
            root.body, above = above, []
        while table.body and not table.body[-1].strip():
            above.insert(0, table.body.pop())
        parent, (*path, key) = root, header[2].lower().replace(" ", "").split(".")
        for step in path:
            parent = parent.parts.setdefault(step, [_Table()])[-1]
        table = _Table(above, header[3])
        parent.parts.setdefault(key, []).append(table)
    return root


def _lines(table: _Table, content: Content, path: tuple[str, ...]) -> list[str]:
    body = tomlkit.parse("".join(f"{line}\n" for line in table.body))
    spelling, old = {key.lower(): key for key in body}, table.values()
    nested = {k: v for k, v in content.items() if _is_table(v) and old.get(k) != v}
    for key, spelt in spelling.items():
        if key not in content or key in nested:
            del body[spelt]
    for key, value in content.items():
        if key not in nested and (key not in old or old[key] != value):
            body[spelling.get(key, key)] = _plain(value)
    lines = body.as_string().splitlines()
    for key in sorted(nested, key=lambda key: [*table.parts, key].index(key)):
        value, name = nested[key], ".".join((*path, key))
        items, header = (
            (value, f"[[{name}]]") if isinstance(value, list) else ([value], f"[{name}]")
        )
        for item, own in zip(items, _matched(items, table.parts.get(key, [])), strict=True):
            lines += [*own.above, header + own.remark, *_lines(own, item, (*path, key))]
    return lines


def _matched(items: list[Content], tables: list[_Table]) -> list[_Table]:
    """Find each item's table: by its name, or by its shape if renamed, or else by its place."""
    free, found = dict(enumerate(table.values() for table in tables)), {}
    for key in ("name", *SHAPE_KEYS):
        known = {repr(_plain(values[key])): at for at, values in free.items() if key in values}
        for index, item in enumerate(items):
            if index not in found and (at := known.pop(repr(_plain(item.get(key))), -1)) in free:
                found[index] = at
                del free[at]
    for index in range(len(items)):
        if index not in found and index in free and len(items) == len(tables):
            found[index] = index
    return [tables[found[index]] if index in found else _Table() for index in range(len(items))]


def _is_table(value: object) -> bool:
    return isinstance(value[0] if isinstance(value, list) and value else value, dict)


def _plain(value: Any) -> Any:
    """Write 30.0 as people do."""
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
