"""Writing records and the files that hold them, with none of apigold's own code."""

import struct


def varint(number):
    number &= 2**64 - 1
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def field(number, *parts):
    """One integer, or the bytes of a string or a message."""
    if parts and isinstance(parts[0], int):
        return varint(number << 3) + varint(parts[0])
    content = b"".join(parts)
    return varint(number << 3 | 2) + varint(len(content)) + content


def group(number, content):
    return varint(number << 3 | 3) + content + varint(number << 3 | 4)


def packed_in_any(type_name, content):
    return field(1, f"type.googleapis.com/{type_name}".encode()) + field(2, content)


def delimited(*records):
    return b"".join(varint(len(record)) + record for record in records)


def tfrecord(*records):
    lengths = (struct.pack("<Q", len(record)) for record in records)
    return b"".join(part + masked_crc(part) for pair in zip(lengths, records, strict=True) for part in pair)


def masked_crc(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def damage(findings):
    """By `rule symbol`: how many records are damaged, and the index of the first."""
    return {
        f"{finding['rule']} {finding['symbol'].removeprefix('shop.')}": (records["damaged"], records["first"]["index"])
        for finding in findings
        if (records := finding.get("records")) and records["damaged"]
    }
