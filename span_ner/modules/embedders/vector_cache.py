"""A memory-mapped file of fp16 arrays, so that a frozen transformer encodes a corpus once."""

import mmap
import struct
import zlib
from pathlib import Path

import numpy as np
from filelock import FileLock

_MAGIC = b"span_ner"
_HEADER = struct.Struct("<8s16sQI")  # magic, key, bytes of data, CRC-32 of key and data


class VectorCache:
    """Records are only ever appended, so runs can share the file. A damaged record is a miss."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        self.path = path
        self._lock = FileLock(f"{path}.lock")
        self._map: mmap.mmap | bytes = b""
        self._scanned = 0
        self._positions: dict[bytes, int] = {}
        self._sound: set[int] = set()  # the positions whose checksum has been tested

    def get(self, key: bytes) -> np.ndarray | None:
        """The flat array stored under a key of 16 bytes."""
        found = self._read(key)
        if found is None:
            self._scan()
            found = self._read(key)
        return found

    def put(self, key: bytes, array: np.ndarray) -> None:
        data = array.astype("<f2").tobytes()
        header = _HEADER.pack(_MAGIC, key, len(data), zlib.crc32(data, zlib.crc32(key)))
        with self._lock, self.path.open("ab") as file:
            file.write(header + data)

    def _read(self, key: bytes) -> np.ndarray | None:
        if key not in self._positions:
            return None
        position = self._positions[key]
        _, _, size, checksum = _HEADER.unpack_from(self._map, position)
        start = position + _HEADER.size
        data = self._map[start : start + size]
        if position not in self._sound and zlib.crc32(data, zlib.crc32(key)) != checksum:
            return None
        self._sound.add(position)
        return np.frombuffer(data, dtype="<f2")

    def _scan(self) -> None:
        """Index the records added since the last scan, by this run or another."""
        with self._lock, self.path.open("a+b") as file:
            if file.tell() in (0, len(self._map)):
                return
            if file.tell() < len(self._map):  # the user cleared the cache
                self._scanned, self._positions, self._sound = 0, {}, set()
            self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        total = len(self._map)
        position = self._map.find(_MAGIC, self._scanned)
        while 0 <= position <= total - _HEADER.size:
            _, key, size, _ = _HEADER.unpack_from(self._map, position)
            end = position + _HEADER.size + size
            if end == total or (end < total and self._map[end : end + len(_MAGIC)] == _MAGIC):
                self._positions[key] = position
                position = end
            else:  # torn by a kill or a full disk
                position = self._map.find(_MAGIC, position + 1)
        self._scanned = total
