"""State that can be rebuilt: damage is a miss, and a failed save is no fault."""

from __future__ import annotations

import marshal
import zlib

from . import files, values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .values import Json

FORMAT = b"23"  # raise it when what a cache holds changes its shape


def load(path: str) -> Json:
    seal, _, body = files.read(path).partition(b"\n")
    return values.mapping(marshal.loads(body)) if seal == _seal(body) else {}


def save(path: str, state: Json) -> None:
    body = marshal.dumps(state, 4)  # several times quicker than JSON, and every Python 3 reads this version
    try:
        files.replace(path, _seal(body) + b"\n" + body)
    except OSError:
        return


def _seal(body: bytes) -> bytes:
    return b"%s %08x" % (FORMAT, zlib.crc32(body))
