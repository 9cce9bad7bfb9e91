"""A line as a report may quote it. It goes by the text alone, since the file may not parse."""

from __future__ import annotations

from collections.abc import Iterator

from topoguard.kube.secrets import ENV_KEY, SECRET_KEY
from topoguard.regexes import regex

_START = regex(r"""([ \t-]*)(?:["']?([\w./-]+)["']?[ \t]*:(?:[ \t]+|$))?""")
_PAIR = regex(
    r"""(?<![\w./-])([\w./-]+)["']?[ \t]*[:=][ \t]*("(?:\\.|[^"\\])*"?|'(?:''|[^'])*'?|[^\s{\[][^,}\]]*)?"""
)
_SECRET_KIND = regex(r"""kind["']?\s*:\s*["']?Secret\b""")
_NO_VALUE = regex(r"""["']?(\{\{|\$\{)|[|>][-+\d]*\s*$""")
# How far from a line its keys, and the kind of its object, are looked for.
_REACH = 1 << 16

# From an offset, how far up there is no key with less than some indentation.
Searched = dict[tuple[int, int], int]


def without_secret_values(line: str, text: str, start: int, searched: Searched) -> str:
    """The line begins at `start` in the text. It keeps its length, so that columns stay true.

    Calls on many lines of one text share `searched`, so that each need not climb past all its siblings.
    """
    own = _START.match(line)
    assert own
    above = list(_keys_above(text, start, len(own[1]), searched))

    def holds_secrets(key: str) -> bool:
        return key in ("stringData", "literals") or (key == "data" and _is_in_a_secret(text, start))

    in_secret, in_env = any(map(holds_secrets, above)), any(map(ENV_KEY.search, above))

    def is_secret(key: str) -> bool:
        is_reference = key in ("name", "key", "fieldPath", "resource")
        return in_secret or bool(SECRET_KEY.search(key)) or (in_env and not is_reference)

    # Within a value of several lines, what looks like a key is none.
    is_within = above and (SECRET_KEY.search(above[0]) or (in_env and "value" in above))
    if is_within or (in_secret and not holds_secrets(above[0])):
        return _hidden(line, len(own[1]), len(line))
    is_flow = line.startswith(("{", "["), own.end())
    if (in_secret and not own[2]) or (
        not is_flow and (is_secret(own[2] or "") or holds_secrets(own[2] or ""))
    ):
        return _hidden(line, own.end(), len(line))
    for pair in _PAIR.finditer(line):
        if pair[2] and is_secret(pair[1]):
            line = _hidden(line, *pair.span(2))
        in_secret = in_secret or holds_secrets(pair[1])
        in_env = in_env or bool(ENV_KEY.search(pair[1]))
    return line


def _hidden(line: str, start: int, end: int) -> str:
    return line if _NO_VALUE.match(line, start) else line[:start] + "*" * (end - start) + line[end:]


def _keys_above(text: str, start: int, indent: int, searched: Searched) -> Iterator[str]:
    """The nearest first."""
    limit, origin = max(start - _REACH, 0), start
    while start > limit and indent:
        if (start, indent) in searched:
            start = max(searched[start, indent], text.find("\n", limit, start) + 1)
        searched[origin, indent] = start
        end, start = start - 1, text.rfind("\n", limit, start - 1) + 1
        found = _START.match(text[max(start, limit) : end].removesuffix("\r"))
        assert found
        if found[2] and len(found[1]) < indent:
            indent, origin = len(found[1]), start
            yield found[2]


def _is_in_a_secret(text: str, at: int) -> bool:
    low, high = max(at - _REACH, 0), at + _REACH
    first, last = text.rfind("\n---", low, at), text.find("\n---", at, high)
    return bool(_SECRET_KIND.search(text, max(first, low), high if last < 0 else last))
