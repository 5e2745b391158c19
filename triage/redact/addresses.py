"""Distinguishes network addresses from the versions, times and register dumps that look like them."""

import ipaddress
import re

IPV4 = re.compile(r"[0-9](?<![0-9]{2})(?<![0-9]\.[0-9])[0-9]{0,2}(?:\.[0-9]{1,3}){3}(?![0-9])")
IPV6 = re.compile(r"[23fF](?<![\w.].)[0-9a-fA-F]{3}:(?:[0-9a-fA-F]{0,4}:){1,7}[0-9a-fA-F]{0,5}(?!\w)")
# An Ethernet address, a GUID or WWN, netfilter's two addresses and type, or an IPoIB address.
HARDWARE = re.compile(
    r"(?<![\w-])(?<!\b[0-9a-f]{2}:)[0-9a-f]{2}([:-])[0-9a-f]{2}(?:\1[0-9a-f]{2}){4,19}(?![\w-])",
    re.IGNORECASE,
)
NUMERIC_NID = re.compile(r"(?<![\w.])\d{1,10}(?=@(?:gni|kfi|ptl|elan)f?\d*\b)")

_LNET_NETWORK = re.compile(r"@(?:tcp|o2ib|gni|gip|kfi|efa|ptl|ib)")
_PRIVATE = re.compile(r"10\.|192\.168\.|172\.(?:1[6-9]|2\d|3[01])\.|169\.254\.")
_AFTER_VERSION_WORD = re.compile(
    r"(?:(?:\b|_)(?:v|ver|versions?|rev|revision|release|build|firmware|fw|bios|driver|mofed|ofed|tag)"
    r"[ :=.\"'(]{0,4}(?:is )?|\b(?:kernel|linux|lustre|zfs|drbd|scst) )$",
    re.IGNORECASE,
)
_AFTER_ADDRESS_WORD = re.compile(
    r"(?:\b|_)(?:[sd]?addr|address|ip|inet|src|dst|r?host|server|peer|client|gateway|gw|from|to|via|on|portal)"
    r"[ :=\"'(\[]{1,3}$|//$|@$",
    re.IGNORECASE,
)
_ABOUT_VERSIONS = re.compile(r"(?:upgrad|updat|downgrad|backport|fixed|version|[Tt]ainted|Hardware name:)")
_CONTEXT = 60


def is_ipv4(match: re.Match[str]) -> bool:
    """Returns whether a dotted quad identifies a machine. Loopback, broadcast and netmasks do not."""
    text, octets = match.string, match[0].split(".")
    if any(int(octet) > 255 or octet != str(int(octet)) for octet in octets):
        return False
    if octets[0] in ("0", "127", "255"):
        return False
    before = text[max(0, match.start() - _CONTEXT) : match.start()].rpartition("\n")[2]
    after = text[match.end() : match.end() + 8]
    if _LNET_NETWORK.match(after):
        return True
    if _AFTER_VERSION_WORD.search(before[-20:]) or (
        re.search(r"\d\.\d+-$", before) and not _is_range(before)
    ):
        return False
    if _PRIVATE.match(match[0]):
        return True
    if re.search(r"[A-Za-z]-?$", before) or re.match(r"[-+~_]\w|\+|[A-Za-z]|\.[A-Za-z]", after):
        return bool(re.match(r"-\d{1,3}\.\d{1,3}\.", after)) and int(octets[0]) >= 10
    if int(octets[0]) >= 10:
        return "Hardware name:" not in before
    # 2.6.32.12 and 8.8.8.8 have one shape, so only the words around them can tell.
    introduced = _AFTER_ADDRESS_WORD.search(before[-20:]) and not _ABOUT_VERSIONS.search(before)
    return bool(introduced or re.match(r":[\d/]| port ", after))


def _is_range(before: str) -> bool:
    return bool(re.search(r"(?<![\w.-])\d{2,3}(?:\.\d{1,3}){3}-$", before))


def ipv6_in(candidate: str) -> str:
    """Returns the address that `candidate` starts with, without a trailing port or colon, or else ""."""
    for text in (candidate, candidate.rpartition(":")[0]):
        try:
            address = ipaddress.IPv6Address(text)
        except ValueError:
            continue
        # Only routed, site and link addresses: `face::add` is C++.
        if address.packed[0] < 0x40 or 0xFC <= address.packed[0] < 0xFF:
            return text
    return ""


def is_hardware_address(text: str) -> bool:
    octets = re.split("[:-]", text.lower())
    return len(octets) in (6, 8, 14, 16, 20) and set(octets) not in ({"00"}, {"ff"})
