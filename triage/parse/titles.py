"""Writes an incident's short title. For a hang or an OOM, the function is a location and is not blamed."""

from kb.titles import BY_ADDRESS, BY_KIND
from triage.model import Incident, Signature
from triage.parse.signature import culprit_of, name_of

_MAX_CHARACTERS = 120


def title_of(incident: Incident, signature: Signature) -> str:
    title = _title(incident, signature)
    return title if len(title) <= _MAX_CHARACTERS else title[: _MAX_CHARACTERS - 3] + "..."


def _title(incident: Incident, signature: Signature) -> str:
    kind, facts = incident.kind, incident.facts
    if kind == "message":
        return incident.headline
    what = BY_ADDRESS.get(facts.get("address_class", "")) or name_of(signature, "what") or BY_KIND[kind]
    if kind == "oops" and "address_class" not in facts and not name_of(signature, "what"):
        what = "general protection fault" if "protection" in incident.headline else "kernel oops"
    place = (name_of(signature, "function") if kind == "assertion" else None) or culprit_of(signature)
    if kind == "panic" and incident.message:
        return f"{what}: {incident.message.partition(' CPU: ')[0].removesuffix(']---').strip()}"
    if kind == "oom":
        what = "cgroup out of memory" if facts.get("oom_cause") == "cgroup" else what
        return f"{what}, {facts['victim']} killed" if "victim" in facts else what
    if kind == "alloc-failure":
        what = f"order-{facts['order']} {BY_KIND[kind]}" if "order" in facts else BY_KIND[kind]
        return f"{what}, allocating from {place}" if place else what
    if driver := name_of(signature, "driver"):
        return f"transmit queue timed out on {driver}"
    title = f"{what} in {place}" if place else what
    return f"{title}: {expression}" if (expression := name_of(signature, "expr")) else title
