"""Strings as lines, as hexadecimal and as the packets of a capture."""

import gzip
import struct
from pathlib import Path

import pytest
from dpkt import arp, ethernet, icmp, ip, ip6, pcap, pcapng, sll, tcp, udp

from sesc.automata.strings import read_strings
from sesc.diagnostics import SescError, SescWarning

OVER_TCP = ip.IP(p=6, data=tcp.TCP(data=b"GET /\r\n"))
OVER_UDP = ip6.IP6(nxt=17, plen=10, src=bytes(16), dst=bytes(16), data=udp.UDP(data=b"\0\xff"))


@pytest.fixture
def captured(tmp_path):
    def read(frames, writer=pcap.Writer, link=pcap.DLT_EN10MB, cut=None):
        path = tmp_path / "capture"
        with path.open("wb") as file:
            packets = writer(file, linktype=link)
            for frame in frames:
                packets.writepkt(bytes(frame), 0)
        path.write_bytes(path.read_bytes()[:cut])
        return read_strings(path)

    return read


@pytest.mark.parametrize("writer", [pcap.Writer, pcapng.Writer])
def test_each_packet_is_one_string(writer, captured):
    unreachable = icmp.ICMP(type=3, data=icmp.ICMP.Unreach(data=OVER_TCP))
    frames = [
        bytes(ethernet.Ethernet(data=OVER_TCP)) + b"padding",
        ethernet.Ethernet(type=0x806, data=arp.ARP()),
        ethernet.Ethernet(type=0x86DD, data=OVER_UDP),
        ethernet.Ethernet(data=ip.IP(p=1, data=unreachable)),
        bytes(12) + b"\x81\0\0\7\x08\0" + bytes(OVER_TCP),
    ]
    assert captured(frames, writer) == [b"GET /\r\n", b"", b"\0\xff", b"", b"GET /\r\n"]


def test_other_links(captured):
    assert captured([OVER_TCP, OVER_UDP], link=101) == [b"GET /\r\n", b"\0\xff"]
    assert captured([sll.SLL(data=OVER_TCP)], link=pcap.DLT_LINUX_SLL) == [b"GET /\r\n"]
    with pytest.raises(SescError, match="link type, 105"):
        captured([OVER_TCP], link=105)


def section(order, *blocks):
    header = 0x0A0D0D0A, struct.pack(f"{order}IHHq", 0x1A2B3C4D, 1, 0, -1)
    whole = b""
    for kind, body in (header, *blocks):
        padded = body + bytes(-len(body) % 4)
        size = struct.pack(f"{order}I", len(padded) + 12)
        whole += struct.pack(f"{order}I", kind) + size + padded + size
    return whole


@pytest.mark.parametrize("order", "<>")
def test_each_interface_of_each_section_has_its_own_link(order, tmp_path):
    def interface(link):
        return 1, struct.pack(f"{order}HHI", link, 0, 0)

    def packet(number, frame):
        return 6, struct.pack(f"{order}IQII", number, 0, len(frame), len(frame)) + bytes(frame)

    framed, path = ethernet.Ethernet(data=OVER_TCP), tmp_path / "capture"
    simple = 3, struct.pack(f"{order}I", len(OVER_TCP)) + bytes(OVER_TCP)
    both = section(order, interface(1), interface(101), packet(1, OVER_UDP), packet(0, framed))
    path.write_bytes(both + section(order, interface(101), simple))
    assert read_strings(path) == [b"\0\xff", b"GET /\r\n", b"GET /\r\n"]
    for damaged in (both[:-5], both + bytes(12), section(order, interface(1), packet(1, framed))):
        path.write_bytes(damaged)
        with pytest.raises(SescError, match="no whole pcap"):
            read_strings(path)


def test_gzip_is_unpacked(captured, tmp_path):
    path, plain = tmp_path / "capture", captured([OVER_TCP], link=101)
    path.write_bytes(packed := gzip.compress(path.read_bytes()))
    assert read_strings(path) == plain == [b"GET /\r\n"]
    assert read_strings(path, "whole") == [packed]
    path.write_bytes(gzip.compress(b"a\nb\n"))
    assert read_strings(path) == [b"a", b"b"]


def test_what_a_capture_lacks_is_named(captured):
    later_piece = ip.IP(p=6, offset=64, data=b"rest")
    with pytest.warns(SescWarning, match="3 packets cut short or in pieces, from packet 2"):
        found = captured([OVER_TCP, later_piece, bytes(OVER_UDP)[:-1], b"E"], link=101)
    assert found == [b"GET /\r\n", b"rest", b"\0", b""]
    with pytest.raises(SescError, match="no whole pcap"):
        captured([OVER_TCP], cut=30)


@pytest.mark.parametrize(
    ("content", "form", "strings"),
    [
        (b"a\rb\r\n\nc", None, [b"a\rb", b"", b"c"]),
        (b"a\rb\r", None, [b"a", b"b"]),
        (b"00ff\n\n0A 0d\n61:62\n", "hex", [b"\0\xff", b"", b"\n\r", b"ab"]),
        (b"\xef\xbb\xbfa\n", "whole", [b"\xef\xbb\xbfa\n"]),
    ],
)
def test_each_form(content, form, strings, tmp_path):
    Path(tmp_path, "in").write_bytes(content)
    assert read_strings(tmp_path / "in", form) == strings


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_is_named(encoding, tmp_path):
    Path(tmp_path, "in").write_text("\ufeffabc", encoding)
    with pytest.raises(SescError, match="UTF-16"):
        read_strings(tmp_path / "in")
