"""Replaces each host, address and person with one placeholder of the same shape, so a log still parses."""

import ipaddress
import re
from collections import Counter
from collections.abc import Callable, Iterable

from triage.redact import addresses, names

# Addresses come from ranges set aside for tests and documents (RFC 2544, RFC 3849).
_SHAPES: dict[str, Callable[[int], str]] = {
    "host": "host{}".format,
    "user": "user{}".format,
    "ipv4": lambda number: str(ipaddress.IPv4Address("198.18.0.0") + number),
    "ipv6": lambda number: str(ipaddress.IPv6Address("2001:db8::") + number),
    "hardware": lambda number: f"{number:06x}",
    "nid": lambda number: str(9_000_000 + number),
    "iscsi": "iqn.2000-01.example:name{}".format,
}
_PLACEHOLDER = re.compile(
    r"\b(?:(?:host|user)\d+|198\.1[89]\.\d+\.\d+|2001:db8::[0-9a-f:]*[0-9a-f]|9\d{6}(?=@)"
    r"|iqn\.2000-01\.example:name\d+)\b"
)
_TOKEN = re.compile(r"\w(?:[\w.-]{0,252}\w)?")


class Redactor:
    """Keeps placeholders consistent across the texts it sees. Redacting twice changes nothing."""

    def __init__(
        self, hosts: Iterable[str] = (), users: Iterable[str] = (), words: Iterable[str] = ()
    ) -> None:
        """`words` are known not to be names, wherever they stand, unless `hosts` or `users` has them."""
        self._words: set[str] = set()
        self._placeholders: dict[tuple[str, str], str] = {}
        self._numbers: Counter[str] = Counter()
        self._reserved: set[str] = set()
        self._names: dict[str, str] = {}  # in lower case, each with its kind
        for kind, given in (("host", hosts), ("user", users)):
            for name in given:
                self._note(kind, name)
        self._words.update(word.lower() for word in words)

    @property
    def swapped(self) -> Counter[str]:
        """Counts the distinct values of each kind that have been replaced."""
        return Counter(kind for kind, _ in self._placeholders)

    def learn(self, text: str) -> None:
        """Records the names in a text, so that they are also replaced where nothing marks them as names."""
        self._reserved.update(_PLACEHOLDER.findall(text))
        for hint, pattern in names.PLACES:
            if hint in text:
                for match in pattern.finditer(text):
                    for kind, name in match.groupdict().items():
                        self._note(kind, name)
        for match in names.DOMAIN_NAME.finditer(text) if names.DOMAIN_HINT.search(text) else ():
            if not _is_public(match[0]) and re.match(r"[a-z][\w-]*\d[\w-]*\..*\.", match[0]):
                self._note("host", match[0])

    def redact(self, text: str) -> str:
        self.learn(text)
        text = names.ISCSI_NAME.sub(lambda match: self._swap("iscsi", match[0]), text)
        if "@" in text:
            text = names.SIGNED_NAME.sub(lambda match: match[1] + self._swap("user", match[2]), text)
            text = names.MAIL_ADDRESS.sub(self._mail_address, text)
            text = addresses.NUMERIC_NID.sub(lambda match: self._swap("nid", match[0]), text)
        text = addresses.HARDWARE.sub(self._hardware_address, text)
        text = addresses.IPV6.sub(self._ipv6, text)
        text = addresses.IPV4.sub(lambda m: self._swap("ipv4", m[0]) if addresses.is_ipv4(m) else m[0], text)
        if names.DOMAIN_HINT.search(text):
            text = names.DOMAIN_NAME.sub(self._domain_name, text)
        if not self._names:
            return text
        for hint, pattern in names.PLACES:
            if hint in text:
                text = pattern.sub(self._place, text)
        return "\n".join(map(self._bare_names, text.split("\n")))

    def _note(self, kind: str, name: str) -> None:
        name = name.lower().rstrip(".-")
        if name in self._words or not _is_private(kind, name):
            return
        self._names.setdefault(name, kind)
        if kind == "host" and "." in name:
            self._note(kind, name.partition(".")[0])

    def _swap(self, kind: str, value: str) -> str:
        if _PLACEHOLDER.fullmatch(value) or (kind == "nid" and _PLACEHOLDER.match(f"{value}@")):
            return value
        key = (kind, value.lower())
        while key not in self._placeholders:
            self._numbers[kind] += 1
            if (placeholder := _SHAPES[kind](self._numbers[kind])) not in self._reserved:
                self._placeholders[key] = placeholder
        return self._placeholders[key]

    def _name(self, kind: str, name: str) -> str:
        if kind == "host" and "." in name:
            return self._swap(kind, name.partition(".")[0]) + ".example"
        return self._swap(kind, name)

    def _place(self, match: re.Match[str]) -> str:
        text, start = match[0], match.start()
        for kind in sorted(match.groupdict(), key=match.start, reverse=True):
            name = match[kind].rstrip(".-")
            if name.lower() in self._names:
                at = match.start(kind) - start
                text = text[:at] + self._name(kind, name) + text[at + len(name) :]
        return text

    def _bare_names(self, line: str) -> str:
        if "Modules linked in:" in line:
            return line
        kernel = names.KERNEL_LINE.search(line)
        return _TOKEN.sub(lambda match: self._bare_name(match, bool(kernel)), line)

    def _bare_name(self, match: re.Match[str], in_kernel_line: bool) -> str:
        """Replaces a known host in `oss12-ib0`, but not `zeus` in `5.15.0-1-zeus` or `zeus_probe`."""
        name = token = match[0]
        while name.lower() not in self._names:
            name = name[: max(name.rfind("-"), name.rfind("."), 0)]
            if not name:
                return token
        is_word = name.isalpha()
        if name.lower() in names.COMMON_WORDS or (
            is_word and (in_kernel_line or name != token or len(name) < 3)
        ):
            return token
        is_symbol = match.string.startswith(("+0x", "()"), match.end())
        is_module = in_kernel_line and match.string[match.start() - 1 : match.start()] == "["
        if is_symbol or is_module:
            return token
        return self._name(self._names[name.lower()], name) + token[len(name) :]

    def _domain_name(self, match: re.Match[str]) -> str:
        is_version = match[0].split(".")[-2].isdigit()  # 1.0.0.ca
        if is_version or _is_public(match[0]) or _in_archive_link(match):
            return match[0]
        return self._name("host", match[0])

    def _mail_address(self, match: re.Match[str]) -> str:
        user, domain = match["user"], match["domain"]
        if domain.endswith(names.SYSTEMD_UNITS) or domain.endswith(".example") or domain == "example.com":
            return match[0]
        if re.match(r"vger\.|lists\.", domain) or _in_archive_link(match):
            return match[0]
        user = user if user in names.SYSTEM_ACCOUNTS else self._swap("user", user)
        return f"{user}@{self._name('host', domain) if domain.lower() in self._names else 'example.com'}"

    def _hardware_address(self, match: re.Match[str]) -> str:
        """Replaces a hardware address with one that starts with 02, which no vendor is assigned."""
        separator = match[1]
        octets = match[0].split(separator)
        if not addresses.is_hardware_address(match[0]) or octets[:3] == ["02", "00", "00"]:
            return match[0]
        digits = "02" + self._swap("hardware", "".join(octets)).zfill(2 * len(octets) - 2)
        return separator.join(digits[at : at + 2] for at in range(0, len(digits), 2))

    def _ipv6(self, match: re.Match[str]) -> str:
        address = addresses.ipv6_in(match[0])
        if not address:
            return match[0]
        return self._swap("ipv6", str(ipaddress.IPv6Address(address))) + match[0][len(address) :]


def redact(text: str) -> str:
    return Redactor().redact(text)


def _in_archive_link(match: re.Match[str]) -> bool:
    return bool(names.ARCHIVE_LINK.search(match.string, max(0, match.start() - 160), match.start()))


def _is_public(domain: str) -> bool:
    return f".{domain.lower()}".endswith(names.PUBLIC_DOMAINS)


def _is_private(kind: str, name: str) -> bool:
    if not re.search("[a-z]", name) or _PLACEHOLDER.fullmatch(name):
        return False
    if kind == "user":
        return name not in names.SYSTEM_ACCOUNTS
    return name not in names.NOT_NAMES and not _is_public(name)
