"""Arrays and texts in fewer bytes, at the speed of a copy."""

from array import array
from binascii import hexlify, unhexlify
from collections.abc import Iterator, Sequence
from struct import Struct
from typing import Any

_HEAD = Struct("<cQ")  # the type and the length
_HEX, _COMMON = b"0123456789abcdef", b"0123456789\0-: T."
_TO_HEX = bytes(_HEX[_COMMON.index(byte)] if byte in _COMMON else 0 for byte in range(256))
_AT_ONCE = 1 << 16


def narrowed(values: "array[Any]") -> bytes:
    """Each byte of the type in turn: 0 and its one value, or 1 and a value for each element."""
    whole, parts = values.tobytes(), [_HEAD.pack(values.typecode.encode(), len(values))]
    for place in range(values.itemsize if values else 0):
        plane = whole[place :: values.itemsize]
        parts += (b"\0", plane[:1]) if plane == plane[:1] * len(plane) else (b"\1", plane)
    return b"".join(parts)


def widened(stored: Any) -> "array[Any]":
    content = memoryview(stored[:])
    code, count = _HEAD.unpack_from(content)
    values = array(code.decode())
    whole, at = bytearray(count * values.itemsize), _HEAD.size
    for place in range(values.itemsize if count else 0):
        size = count if content[at] else 1
        whole[place :: values.itemsize] = bytes(content[at + 1 : at + 1 + size]) * (count // size)
        at += 1 + size
    values.frombytes(whole)
    return values


def halved(texts: Sequence[str]) -> bytes | bytearray:
    """Texts, each with NUL after it: 1 and two characters a byte if all are such as epoch and ISO
    times have, or else 0 and UTF-8.
    """
    packed, odd = bytearray(b"\1"), b""
    try:
        for text in texts:
            digits = odd + f"{text}\0".encode().translate(_TO_HEX)
            even = len(digits) & ~1
            packed += unhexlify(digits[:even])
            odd = digits[even:]
    except ValueError:
        return b"".join([b"\0", *(f"{text}\0".encode() for text in texts)])
    packed += unhexlify(odd + b"0") if odd else b""
    return packed


def restored(stored: Any) -> Iterator[str]:
    """The inverse of `halved`, but cut at other NULs."""
    content, start = bytes(stored[1:]), 0
    if stored[0]:
        content = hexlify(content).translate(bytes.maketrans(_HEX, _COMMON))
    last = content.rfind(b"\0")
    while start <= last:
        end = content.find(b"\0", min(start + _AT_ONCE, last))
        yield content[start:end].decode()
        start = end + 1
