"""The keys under [prices] that name no model, and so would be ignored."""

import difflib
from collections.abc import Iterator

from . import config
from .index.query import Query
from .rates import is_listed, keys_for, known_models, plain_name


def unmatched_keys(logged: Query) -> Iterator[str]:
    """A sentence for each."""
    own = logged.table.prices.own
    in_use = {*logged.names("model-id"), *(price.like for price in own.values() if price.like)} if own else set()
    used_keys = {key for model in in_use for key in keys_for(model)}
    for key in own:
        if key.lower() in used_keys:  # the list of all models is slow to load
            continue
        names = {name for model in (*in_use, *known_models()) for name in keys_for(model)}
        plain = (plain_name(key.rpartition("/")[2]) or "").lower()
        is_for_another_model = is_listed(key) and plain not in used_keys
        if key.lower() not in names and not is_for_another_model:
            [nearest] = difflib.get_close_matches(plain, names, n=1, cutoff=0)
            yield f'[prices."{key}"] in {config.path()} matches no model, so it is not used. The nearest is {nearest}.'
