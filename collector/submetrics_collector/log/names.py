"""The names in a line: of its skill, its branch and its model."""

from __future__ import annotations

from functools import cache

TRUNKS = ("main", "master", "trunk", "develop", "HEAD")  # no pull request is theirs


def composed(name: str) -> str:
    """One spelling for names that look the same. macOS writes an accent as a character of its own."""
    if name.isascii():
        return name
    from unicodedata import normalize

    return normalize("NFC", name)


def split_tag(description: str | None) -> tuple[str | None, str | None]:
    """`[commit] stage it` gives `commit` and `stage it`."""
    if description is None:
        return None, None
    tag, bracket, rest = description.lstrip().partition("]")
    if bracket and tag.startswith("[") and tag[1:].strip():
        return tag[1:].strip(), rest.strip()
    return None, description


def is_a_name(tag: str) -> bool:
    tag = composed(tag)
    return tag[0].isalnum() and any(map(str.isalpha, tag)) and all(each.isalnum() or each in "-_.:" for each in tag)


def is_called(skill: str | None, name: str) -> bool:
    """`review` also names `Review` and a plugin's `acme:review`."""
    if skill is None:
        return False
    skill = composed(skill).lower()
    return composed(name).lower().lstrip("/") in (skill, skill.rpartition(":")[2])


@cache
def short_name(model: str | None) -> str | None:
    """`haiku` for `us.anthropic.claude-3-5-haiku-20241022-v1:0`. Other makers' names stay whole."""
    if model is None or model == "inherit":
        return None
    model = model.partition("[")[0]
    return next((word for word in model.partition("claude-")[2].partition("@")[0].split("-") if word.isalpha()), model)
