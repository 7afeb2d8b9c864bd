"""Where cached files live, and how any file is written."""

import os
import uuid
from pathlib import Path


def cache_folder(purpose: str) -> Path:
    """The user's cache folder for one purpose. SESC_CACHE moves the whole cache."""
    from platformdirs import user_cache_dir

    return Path(os.environ.get("SESC_CACHE") or user_cache_dir("sesc"), purpose)


def write_atomically(path: Path, content: str | bytes) -> None:
    """Leave either the old file or the whole new one, whatever interrupts the write."""
    data = content.encode() if isinstance(content, str) else content
    if path.is_char_device() or path.is_fifo():
        path.write_bytes(data)
        return
    target = path.resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(data)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
