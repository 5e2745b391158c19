"""Folds a stream of incidents into groups, in memory that does not grow with the log."""

from collections import OrderedDict
from collections.abc import Hashable, Iterable
from operator import attrgetter

from triage.model import Incident, Signature
from triage.parse.parser import Banner, Parsed
from triage.parse.signature import fingerprint_of, sign

MOST_GROUPS = 2_000  # of reports, and as many again of messages
_MOST_REMEMBERED = 4_096
_MOST_TASKS = 12
_COMPARED_FRAMES = 8
_CLOCK_SLACK = 600  # seconds that uptime may run backwards without a reboot, as between quoted parts


class Group:
    """An incident and its repeats."""

    def __init__(self, incident: Incident, signature: Signature, fingerprint: str, host: "Host") -> None:
        self.incident = incident
        self.signature = signature
        self.fingerprint = fingerprint
        self.boot = host.boot
        self.versions = host.versions  # shared, so that a banner after the incident counts too
        self.count = 0
        self.hosts: dict[str, None] = {}
        self.tasks: dict[str, None] = {}
        self.victims: dict[str, None] = {}

    def add(self, incident: Incident) -> None:
        self.count += 1
        if incident.stamp.host:
            self.hosts[incident.stamp.host] = None
        if "victim" in incident.facts and len(self.victims) < _MOST_TASKS:
            self.victims[incident.facts["victim"]] = None
        if "task" in incident.facts and len(self.tasks) < _MOST_TASKS:
            self.tasks[f"{incident.facts['task']}:{incident.facts.get('pid', '')}".rstrip(":")] = None


class Host:
    """What is known of one machine since it last booted."""

    def __init__(self) -> None:
        self.boot = 0
        self.versions: dict[str, str] = {}
        self.uptime = 0.0
        self.heard = False
        self.kernel: str | None = None  # as a report printed it

    def note(self, component: str, version: str) -> None:
        """Earlier incidents learn a version that they lacked, but keep one that has since changed."""
        if self.versions.get(component, version) != version:
            self.versions = dict(self.versions)
        self.versions[component] = version

    def reboot(self) -> None:
        self.kernel = None
        if self.heard:
            self.boot += 1
            self.versions = {}
        self.uptime = 0.0


def evidence_key(incident: Incident, signature: Signature, fingerprint: str) -> Hashable:
    """Incidents with one key get the same answer. Stacks that part below the fingerprint's may not."""
    said = tuple(message.template for message in incident.hits if message.central)
    if incident.kind == "message":
        return said or fingerprint, signature.names
    return fingerprint, signature.functions[:8] if incident.kind != "oom" else (), said, incident.kernel


class Folder:
    def __init__(self) -> None:
        self.groups: dict[Hashable, Group] = {}
        self.hosts: dict[str, Host] = {}
        self.dropped = 0
        self._room = {True: MOST_GROUPS, False: MOST_GROUPS}
        self._recent: OrderedDict[Hashable, tuple[Hashable, Incident]] = OrderedDict()

    def add(self, parsed: Parsed, file: str = "") -> None:
        events: Iterable[Incident | Banner] = sorted(
            (*parsed.banners, *parsed.incidents), key=attrgetter("line")
        )
        for event in events:
            if isinstance(event, Banner):
                self._add_banner(event)
            else:
                self._add_incident(event._replace(file=file) if file else event)

    def _host(self, name: str) -> Host:
        return self.hosts.get(name) or self.hosts.setdefault(name, Host())

    def _add_banner(self, banner: Banner) -> None:
        host = self._host(banner.host)
        if banner.boot:
            # journalctl's mark names no host, and the banner that follows it is the same boot.
            for booted in (host,) if banner.component else self.hosts.values():
                booted.reboot()
                booted.heard = bool(banner.component)
        if banner.component:
            host.note(banner.component, banner.version)

    def _add_incident(self, incident: Incident) -> None:
        signature = sign(incident)
        fingerprint = fingerprint_of(incident, signature)
        key = evidence_key(incident, signature, fingerprint)
        if self._is_copy(incident, key):
            return
        host = self._host(incident.stamp.host)
        if (uptime := incident.stamp.uptime) is not None:
            if uptime < host.uptime - _CLOCK_SLACK and not incident.stamp.quoted:
                host.reboot()
            host.uptime = max(host.uptime, uptime)
        if incident.kernel and host.kernel not in (None, incident.kernel):
            host.reboot()
        host.heard = True
        if incident.kernel:
            host.kernel = incident.kernel
            host.note("linux", incident.kernel)
        if key not in self.groups:
            is_message = incident.kind == "message"
            if not self._room[is_message]:
                self.dropped += 1
                return
            self._room[is_message] -= 1
            self.groups[key] = Group(incident, signature, fingerprint, host)
        self.groups[key].add(incident)

    def _is_copy(self, incident: Incident, key: Hashable) -> bool:
        """A reply quotes a report, or two logs of one machine hold it. The fuller copy is kept."""
        stamp = incident.stamp
        what = incident.headline[:24] if incident.kind == "message" else incident.kind
        moment = (stamp.host, what, stamp.uptime, None if stamp.uptime else (stamp.wall, key))
        earlier_key, earlier = self._recent.get(moment, (None, None))
        same_task = earlier and _may_be_one(earlier, incident)
        requoted = earlier and earlier.stamp.quoted != stamp.quoted
        apart = earlier and (incident.line > earlier.last_line + 1 or incident.file != earlier.file)
        if earlier and same_task and (requoted or (stamp.uptime and apart)):
            group = self.groups.get(earlier_key)
            if len(incident.frames) <= len(earlier.frames) or not group or group.count > 1:
                return True
            del self.groups[earlier_key]
        self._recent[moment] = key, incident._replace(text="", nearby_hits=(), hits=())
        if len(self._recent) > _MOST_REMEMBERED:
            self._recent.popitem(last=False)
        return False


def _may_be_one(first: Incident, second: Incident) -> bool:
    """A coarse clock gives different reports one time. Either copy may have lost its task or its stack."""
    pids = {incident.facts.get("pid") for incident in (first, second)} - {None}
    pairs = zip(first.frames[:_COMPARED_FRAMES], second.frames, strict=False)
    return len(pids) < 2 and all(ours.function == theirs.function for ours, theirs in pairs)
