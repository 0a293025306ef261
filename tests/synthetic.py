"""Writes spools from docs/profile-format.md alone, for runs that one small machine cannot make."""

import math
import struct
from pathlib import Path

CALLS = {
    "MPI_Send": "point_to_point",
    "MPI_Recv": "point_to_point",
    "MPI_Waitall": "completion",
    "MPI_Allreduce": "collective",
    "MPI_Isend": "point_to_point",
    "MPI_Irecv": "point_to_point",
    "MPI_Test": "completion",
    "MPI_File_write": "io",
    "MPI_File_sync": "io",
    "MPI_Iallreduce": "collective",
    "MPI_Sendrecv": "point_to_point",
}
FLAGS = {
    "MPI_Send": 3,
    "MPI_Isend": 3,
    "MPI_Recv": 5,
    "MPI_Irecv": 5,
    "MPI_Allreduce": 1,
    "MPI_File_write": 1,
    "MPI_Iallreduce": 1,
    "MPI_Sendrecv": 3,
}
TICKS = 10**9


def text_record(kind, fields, text):
    record = struct.pack("<B3xI", kind, len(text)) + fields + text
    return record + bytes(-len(record) % 64)


def fact(name, value):
    return text_record(2, b"", f"{name}\0{value}".encode(errors="surrogateescape"))


def entry(call, count, seconds, peer=-1, size=0, region=0, fastest=None, site=0, group=0):
    number = list(CALLS).index(call) + 1
    ticks = round(seconds * TICKS)
    address = 0x1000 + 0x100 * site + number
    key = struct.pack(
        "<BBHiQQ", 1, FLAGS.get(call, 0), number, peer, region << 48 | address, group << 48 | size
    )
    least = ticks // count if fastest is None else round(fastest * TICKS)
    return key + struct.pack("<5Q", count, count * size, ticks, least, -(-ticks // count))


def region(number, name, seconds):
    return text_record(5, struct.pack("<IIQQQ", number, 0, 1, round(seconds * TICKS), 0), name.encode())


def counter(name, total):
    return text_record(7, struct.pack("<Qq", 0, total), name.encode())


def write_rank(spool, rank, ranks, wall, records, host="node", program="app", memory=2**27, cpu=1, **facts):
    """`facts` may hold `start`, `threads` and the header's `flags`."""
    facts = {"start": 1_800_000_000, "threads": 1, "flags": 1} | facts
    body = b"".join(
        [
            fact("calls", "".join(f"{name} {kind}\n" for name, kind in CALLS.items())),
            fact("host", host),
            fact("mpi", "Generated"),
            fact("command", f"{program}\0"),
            text_record(3, struct.pack("<3Q", 0, 0, 2**20), b"ab\0/gone/app"),
            *records,
        ]
    )
    header = struct.pack("<8sIIiiQ", b"PLRANK\r\n", 1, facts["flags"], rank, ranks, 128 + len(body))
    header += struct.pack("<ddQQ", TICKS, 20, 0, round(wall * TICKS))
    header += struct.pack(
        "<6q16x",
        facts["start"],
        1,
        round(cpu * wall * 9e5),
        round(cpu * wall * 1e5),
        memory,
        facts["threads"],
    )
    Path(spool).mkdir(exist_ok=True)
    Path(spool, f"rank-{rank}").write_bytes(header + body)


def frame(kind, stored, plain_bytes=None, offset=0):
    """Of a profile file, at `offset` in it. With `plain_bytes` it is compressed."""
    head = struct.pack("<IIQQ", kind, plain_bytes is not None, plain_bytes or len(stored), len(stored))
    checksum = 0xCBF29CE484222325
    for byte in head + struct.pack("<Q", offset) + stored:
        checksum = (checksum ^ byte) * 0x100000001B3 % 2**64
    return head + struct.pack("<Q", checksum) + stored


def write_late_rank(spool, ranks, waited, bindings=None, threads=None, **facts):
    """All but rank 0 wait that many seconds, in a run that takes twice as long."""
    for rank in range(ranks):
        records = [entry("MPI_Allreduce", 1000, 0.002 + (waited if rank else 0), size=8, fastest=1e-6)]
        records += [fact("binding", bindings[rank])] if bindings else []
        write_rank(spool, rank, ranks, 2 * waited, records, threads=threads[rank] if threads else -1, **facts)
    return spool


def write_stencil(spool, *sides):
    """A grid of ranks with 26 neighbours each, 32 to a host; rank 5 is the busiest."""
    ranks = math.prod(sides)
    strides = (1, sides[0], sides[0] * sides[1])
    steps = [(x, y, z) for x in (-1, 0, 1) for y in (-1, 0, 1) for z in (-1, 0, 1) if x or y or z]
    for rank in range(ranks):
        records = [entry("MPI_Waitall", 100, 0.1 if rank == 5 else 2 + rank % 7 / 5)]
        records.append(entry("MPI_Allreduce", 100, 0.5, size=8))
        for step in steps:
            peer = sum(
                (rank // stride + move) % side * stride
                for move, side, stride in zip(step, sides, strides, strict=True)
            )
            size = 8 * 64 ** step.count(0)
            records += [
                entry(call, 100, 0.001 + size * 1e-6, peer, size) for call in ("MPI_Send", "MPI_Recv")
            ]
        write_rank(spool, rank, ranks, 10, records, f"node{rank // 32:04}", memory=2**27 + rank % 11 * 2**22)
    return spool
