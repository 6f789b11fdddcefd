"""Finding work by a few words. The page has the same rule in its search.js, and a test compares the two."""

from functools import lru_cache

from submetrics_collector.log.names import composed

SHORT_ID = 8  # the characters that a table shows
LEAST_OF_AN_ID = 4  # fewer would match ids by chance


def is_found(search: str, session: str | None, agent_id: str | None, *texts: str | None) -> bool:
    """Whether each word is in one of the texts, or starts one of the ids."""
    text = _folded("\n".join(filter(None, texts)))
    return all(word in text or _starts_an_id(word, session or "", agent_id or "") for word in _words(search))


def _starts_an_id(word: str, session: str, agent_id: str) -> bool:
    # The ids of turns and teammates begin with a word, which tables leave out.
    ids = session, agent_id.rpartition("-")[2], agent_id if len(word) >= SHORT_ID else ""
    return len(word) >= LEAST_OF_AN_ID and any(each.lower().startswith(word) for each in ids)


@lru_cache(maxsize=1)
def _words(search: str) -> list[str]:
    return _folded(search).split()


def _folded(text: str) -> str:
    return composed(text).lower()
