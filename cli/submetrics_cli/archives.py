"""Archives of Claude Code's config folder."""

import lzma
import os
import shutil
import signal
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from submetrics_ledger.errors import UserError

WANTED = (".jsonl", ".meta.json", ".jsonl.record")  # and so never credentials or settings
MOST_BYTES = 10 * 10**9
DAMAGE = (tarfile.TarError, zipfile.BadZipFile, EOFError, zlib.error, lzma.LZMAError)


@contextmanager
def unpacked(archive: str) -> Iterator[str]:
    """A temporary folder with the archive's transcripts. Links are left out: they lead to what another file holds."""
    usual = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that the folder is removed
    try:
        with TemporaryDirectory(prefix="submetrics-") as folder:
            try:
                is_zip = not tarfile.is_tarfile(archive) and zipfile.is_zipfile(archive)
                (_unzip if is_zip else _untar)(archive, folder)
            except DAMAGE:
                raise UserError(f"{archive} is neither a folder nor a whole tar or zip archive") from None
            except (OSError, RuntimeError) as error:  # the second is for a zip with a password
                raise UserError(f"could not unpack {archive}: {getattr(error, 'strerror', None) or error}") from None
            yield folder
    finally:
        signal.signal(signal.SIGTERM, usual)


def _unzip(archive: str, folder: str) -> None:
    with zipfile.ZipFile(archive) as packed:
        wanted = [member for member in packed.infolist() if member.filename.endswith(WANTED)]
        size = sum(member.file_size for member in wanted)
        _check_size(archive, size, size, folder)
        packed.extractall(folder, wanted)


def _untar(archive: str, folder: str) -> None:
    size, ends_in_zero = 0, False
    with tarfile.open(archive) as tar:
        for member in tar:
            is_wanted, size = member.isfile() and member.name.endswith(WANTED), size + member.size
            _check_size(archive, size, member.size * is_wanted, folder)  # passing over a file takes time too
            ends_in_zero = False
            if is_wanted and (source := tar.extractfile(member)):
                path = Path(folder, os.path.normpath(f"/{member.name}").lstrip("/"))
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("w+b") as target:
                    shutil.copyfileobj(source, target)
                    target.seek(max(0, member.size - 1))
                    ends_in_zero = target.read() == b"\0"
        # `tarfile` takes a header that is cut or damaged for the end. A whole archive goes on with zeros,
        # but in one that was only partly copied they begin inside its last file.
        rest = iter(lambda: tar.fileobj.read(1 << 20), b"")
        if ends_in_zero or {not any(block) for block in rest} != {True}:
            raise EOFError


def _check_size(archive: str, size: int, to_write: int, folder: str) -> None:
    if size > MOST_BYTES:
        raise UserError(f"{archive} holds over {MOST_BYTES // 10**9} GB. Unpack it yourself, and name the folder.")
    if to_write > shutil.disk_usage(folder).free:
        raise UserError(f"{archive} will not fit in {os.path.dirname(folder)}. Set TMPDIR to a folder with more room.")
