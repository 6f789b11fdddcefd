"""Archives of Claude Code's config folder."""

import gzip
import lzma
import os
import shutil
import tarfile
import zipfile
import zlib
from pathlib import Path

from submetrics_ledger.errors import UserError

WANTED = (".jsonl", ".meta.json", ".jsonl.record")  # and so never credentials or settings


def unpack(archive: str, folder: str) -> None:
    """Put the archive's transcripts in `folder`. Links are left out: they lead to what another file holds."""
    try:
        if zipfile.is_zipfile(archive):
            with zipfile.ZipFile(archive) as packed:
                packed.extractall(folder, [name for name in packed.namelist() if name.endswith(WANTED)])
            return
        with tarfile.open(archive) as tar:
            for member in tar:
                if member.isfile() and member.name.endswith(WANTED) and (source := tar.extractfile(member)):
                    path = Path(folder, os.path.normpath(f"/{member.name}").lstrip("/"))
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with path.open("wb") as target:
                        shutil.copyfileobj(source, target)
            while tar.fileobj and tar.fileobj.read(1 << 20):  # the checksum comes last
                pass
    except (tarfile.TarError, zipfile.BadZipFile, EOFError, gzip.BadGzipFile, zlib.error, lzma.LZMAError):
        raise UserError(f"{archive} is neither a folder nor a whole tar or zip archive") from None
