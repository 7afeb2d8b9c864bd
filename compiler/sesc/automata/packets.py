"""The payloads of the packets in a capture file."""

import io
import struct
from collections.abc import Iterator

import dpkt
from dpkt import pcapng

from sesc.diagnostics import Place, SescError, counted, warn

_SECTION = b"\n\r\r\n"
_RAW_IP = (12, 14, 101, 228, 229)
_LINKS = {
    dpkt.pcap.DLT_NULL: dpkt.loopback.Loopback,
    dpkt.pcap.DLT_EN10MB: dpkt.ethernet.Ethernet,
    108: dpkt.loopback.Loopback,
    dpkt.pcap.DLT_LINUX_SLL: dpkt.sll.SLL,
    dpkt.pcap.DLT_LINUX_SLL2: dpkt.sll2.SLL2,
}
# Big-endian, and little-endian.
_PACKET_BLOCKS = {
    pcapng.PCAPNG_BT_EPB: (pcapng.EnhancedPacketBlock, pcapng.EnhancedPacketBlockLE),
    pcapng.PCAPNG_BT_PB: (pcapng.PacketBlock, pcapng.PacketBlockLE),
}


def payloads(capture: bytes, file: str) -> list[bytes]:
    """A string for each packet, so that line n of the answers is packet n.

    It is the TCP or UDP payload, and empty for a packet that has none.
    """
    try:
        frames = list((_pcapng_frames if capture.startswith(_SECTION) else _pcap_frames)(capture))
    except (ValueError, IndexError, dpkt.UnpackError, struct.error):
        raise SescError(
            "this is no whole pcap or pcapng file", Place(file), code="bad-strings"
        ) from None
    for link in sorted({link for _, link in frames}.difference(_LINKS, _RAW_IP)):
        cause = f"this capture's link type, {link}, is not Ethernet, loopback, Linux or raw IP"
        raise SescError(cause, Place(file), code="bad-strings")
    found = [_payload(frame, link) for frame, link in frames]
    if partial := [number for number, (_, whole) in enumerate(found, 1) if not whole]:
        cause = (
            f"{counted(len(partial), 'packet')} cut short or in pieces, from packet {partial[0]}"
        )
        hint = "such a packet gives only as much of its payload as it holds"
        warn(f"this capture has {cause}", Place(file), hint, code="partial-packets")
    return [payload for payload, _ in found]


def _pcap_frames(capture: bytes) -> Iterator[tuple[bytes, int]]:
    """Each frame with its link type."""
    reader = dpkt.pcap.Reader(io.BytesIO(capture))
    return ((frame, reader.datalink()) for _, frame in reader)


def _pcapng_frames(capture: bytes) -> Iterator[tuple[bytes, int]]:
    """dpkt's own reader gives every frame the first interface's link type, and skips some."""
    at, little, links = 0, True, list[int]()
    while at < len(capture):
        if capture.startswith(_SECTION, at):
            little, links = capture[at + 8] == pcapng.BYTE_ORDER_MAGIC & 0xFF, []
        kind, size, first = struct.unpack_from("<III" if little else ">III", capture, at)
        block, at = capture[at : at + size], at + size
        if len(block) < max(size, 12):
            raise ValueError("a block is cut short")
        if kind == pcapng.PCAPNG_BT_IDB:
            links += struct.unpack_from("<H" if little else ">H", block, 8)
        elif kind == pcapng.PCAPNG_BT_SPB:
            yield block[12:-4][:first], links[0]
        elif kind in _PACKET_BLOCKS:
            packet = _PACKET_BLOCKS[kind][little](block)
            yield packet.pkt_data, links[packet.iface_id]


def _payload(frame: bytes, link: int) -> tuple[bytes, bool]:
    """And whether it is all there."""
    raw = dpkt.ip6.IP6 if frame[:1] >= b"\x60" else dpkt.ip.IP
    try:
        layer = _LINKS.get(link, raw)(frame)
    except dpkt.UnpackError:
        return b"", False
    whole, payload = True, b""
    while isinstance(layer, dpkt.Packet):
        if isinstance(layer, dpkt.ip.IP):
            whole &= not (layer.mf or layer.offset) and len(layer) >= layer.len
            payload = layer.data if layer.offset else b""
        elif isinstance(layer, dpkt.ip6.IP6):
            headers = layer.extension_hdrs
            size = len(layer.data) + sum(header.length for header in headers.values())
            whole &= dpkt.ip.IP_PROTO_FRAGMENT not in headers and size >= layer.plen
        elif isinstance(layer, dpkt.tcp.TCP | dpkt.udp.UDP):
            return bytes(layer.data), whole
        elif isinstance(layer, dpkt.icmp.ICMP | dpkt.icmp6.ICMP6):
            break
        layer = layer.data
    return bytes(payload), whole
