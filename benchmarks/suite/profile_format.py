"""Writes profiles as docs/profile-format.md describes them, for runs that one small machine cannot make."""

import ctypes
import ctypes.util
import json
import struct
from collections.abc import Iterable
from pathlib import Path

TICKS = 10**9
# Kind and entry flags.
CALLS = {
    "MPI_Isend": ("point_to_point", 3),
    "MPI_Irecv": ("point_to_point", 5),
    "MPI_Waitall": ("completion", 0),
    "MPI_Allreduce": ("collective", 1),
}
NUMBERS = {name: number for number, name in enumerate(CALLS, 1)}
ENTRY = struct.Struct("<BBHi7Q")
FRAME = struct.Struct("<IIQQQ")
SYMBOLS, RANKS, END = 1, 2, 3


def address(site: int) -> int:
    return 0x1000 + 16 * site


def entry(
    call: str, site: int, region: int, count: int, ticks: int, size: int = 0, peer: int = -1, group: int = 0
) -> bytes:
    key = (1, CALLS[call][1], NUMBERS[call], peer, region << 48 | address(site), group << 48 | size)
    return ENTRY.pack(*key, count, count * size, ticks, ticks // count // 2, ticks // count * 2 + 1)


def record(kind: int, fields: bytes, text: str = "") -> bytes:
    whole = struct.pack("<B3xI", kind, len(text)) + fields + text.encode()
    return whole + bytes(-len(whole) % 64)


def region(number: int, parent: int, name: str, ticks: int) -> bytes:
    return record(5, struct.pack("<IIQQQ", number, parent, 100, ticks, 0), name)


def group(number: int, identity: int, place: int, size: int) -> bytes:
    return record(6, struct.pack("<QIiii", identity, number, place, size, 0))


def counter(name: str, region: int, total: int) -> bytes:
    return record(7, struct.pack("<Qq", region, total), name)


def rank_image(rank: int, ranks: int, ticks: int, facts: dict[str, str], records: Iterable[bytes]) -> bytes:
    calls = "".join(f"{name} {kind}\n" for name, (kind, _) in CALLS.items())
    known = (record(2, b"", f"{name}\0{value}") for name, value in {"calls": calls, **facts}.items())
    module = record(3, struct.pack("<3Q", 0, 0, 2**30), "ab\0/gone/app")
    body = b"".join([*known, module, *records])
    header = struct.pack(
        "<8sIIiiQddQQ", b"PLRANK\r\n", 1, 1, rank, ranks, 128 + len(body), TICKS, 20, 0, ticks
    )
    usage = (1_800_000_000, 1, ticks // 1100, ticks // 12_000, 2**27 + ticks % 2**25, 1)
    return header + struct.pack("<6q16x", *usage) + body


def compressed(plain: bytes) -> bytes:
    zstd = ctypes.CDLL(ctypes.util.find_library("zstd"))
    room = ctypes.create_string_buffer(2 * len(plain) + 512)
    size = zstd.ZSTD_compress(room, ctypes.c_size_t(len(room)), plain, ctypes.c_size_t(len(plain)), 3)
    return room.raw[:size]


def frame(kind: int, plain: bytes, offset: int) -> bytes:
    stored = compressed(plain)
    checksum = 0xCBF29CE484222325
    for byte in FRAME.pack(kind, 1, len(plain), len(stored), offset) + stored:
        checksum = (checksum ^ byte) * 0x100000001B3 & 0xFFFFFFFFFFFFFFFF
    return FRAME.pack(kind, 1, len(plain), len(stored), checksum) + stored


def write_profile(path: Path, sites: int, images: Iterable[bytes]) -> None:
    calls = [
        {
            "offset": address(site),
            "function": f"step_{site // 4}",
            "file": f"part{site // 40}.c",
            "line": site + 1,
        }
        for site in range(sites)
    ]
    symbols = json.dumps([{"build_id": "ab", "path": "/gone/app", "calls": calls}]).encode()
    with path.open("wb") as file:
        file.write(struct.pack("<8sII", b"PERFLOOM", 1, 0))
        file.write(frame(SYMBOLS, symbols, file.tell()))
        waiting = bytearray()
        for image in images:
            if len(waiting) >= 2 << 20:
                file.write(frame(RANKS, bytes(waiting), file.tell()))
                waiting.clear()
            waiting += image
        file.write(frame(RANKS, bytes(waiting), file.tell()))
        file.write(frame(END, b"", file.tell()))
