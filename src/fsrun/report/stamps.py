"""An invisible stamp in Markdown and PNG files, which are the ones that people commit.

The manifest changes with every run, so it is not committed. In a clone, the stamp shows which study wrote
a file and that nobody has edited or renamed it. The same content always gets the same stamp.
"""

import re
import struct
import zlib

from fsrun.imports import content_hash

_TEXT = rb"written by fsrun (?P<study>\w*):(?P<hash>\w+)"
_STAMPS = {
    "md": re.compile(rb"\r?\n<!-- %b -->\r?\n" % _TEXT),
    "png": re.compile(rb"\0\0\0.tEXtComment\0%b\..{4}" % _TEXT, re.DOTALL),
}
_PNG_END = 12  # The size of the chunk that must come last.


def stamped(name: str, content: bytes, study: str) -> bytes:
    """The content with its stamp. Files of other formats stay as they are."""
    text = f"written by fsrun {study}:{content_hash(name.encode() + content)}".encode()
    if name.endswith(".md"):
        return content + b"\n<!-- %b -->\n" % text
    if name.endswith(".png"):
        comment = b"tEXtComment\0%b." % text
        chunk = struct.pack(">I", len(comment) - 4) + comment + struct.pack(">I", zlib.crc32(comment))
        return content[:-_PNG_END] + chunk + content[-_PNG_END:]
    return content


def study_of(name: str, content: bytes) -> str | None:
    """The study that wrote this file, or None if the file has no stamp or was changed."""
    pattern = _STAMPS.get(name.rpartition(".")[2])
    stamp = pattern.search(content) if pattern else None
    if stamp and stamp["hash"].decode() == content_hash(name.encode() + content.replace(stamp[0], b"")):
        return stamp["study"].decode()
    return None
