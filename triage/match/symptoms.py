"""Judges a lone message, a report that is only a message, or an OOM kill, against a stored one.

These name a symptom and no place in the code. There are no labelled pairs of them to learn from, so
they are judged as a written pattern is, and their confidence is a fixed figure.
"""

from triage.match.judged import KNOWN, LIKELY, RELATED, UNKNOWN, Judged
from triage.match.wording import contradicts, word_similarity
from triage.model import Evidence
from triage.parse.profile import Profile

_ALIKE = ((KNOWN, 0.96), (LIKELY, 0.7), (RELATED, 0.6))
_ENOUGH_WORDS = 4  # a shorter message is weak evidence, however well it agrees
_FRAMES_OF_A_REQUEST = 2


def is_symptom(ours: Profile, theirs: Profile) -> bool:
    if "message" in (ours.kind, theirs.kind) or ours.kind == theirs.kind == "oom":
        return True
    return all(it.words and not (it.functions or it.locks or it.line) for it in (ours, theirs))


def judge_symptom(ours: Profile, theirs: Profile) -> Judged:
    return _judge_oom(ours, theirs) if ours.kind == theirs.kind == "oom" else _judge_message(ours, theirs)


def _judge_message(ours: Profile, theirs: Profile) -> Judged:
    alike = word_similarity(ours.words, theirs.words)
    if not alike or contradicts(ours.words, theirs.words):
        return Judged(UNKNOWN, 0, (Evidence("the messages differ", False),))
    strength = alike * min(len(ours.words), len(theirs.words), _ENOUGH_WORDS) / _ENOUGH_WORDS
    level = next((level for level, least in _ALIKE if strength >= least), UNKNOWN)
    text = "the message is the same" if alike == 1 else f"the messages are {alike:.0%} alike"
    evidence = [Evidence(f"{text}, numbers aside")]
    mine, other = ours.named(), theirs.named()
    if differing := [role for role in mine if other.get(role, mine[role]) != mine[role]]:
        level = min(level, RELATED)
        evidence += [
            Evidence(f"it names {mine[role]} here, {other[role]} there", False) for role in differing
        ]
    elif "panic" in (ours.kind, theirs.kind):
        level = min(level, RELATED)
        evidence.append(Evidence("many crashes end in the same panic", None))
    elif "message" not in (ours.kind, theirs.kind):
        level = min(level, LIKELY)
        evidence.append(Evidence("neither has a stack", None))
    elif ours.kind != theirs.kind and not mine.keys() & other.keys():
        level = min(level, RELATED)  # the line before a report need not be about it
        evidence.append(Evidence("only one of the two has a stack", None))
    return Judged(level, round(100 * strength), tuple(evidence))


def _judge_oom(ours: Profile, theirs: Profile) -> Judged:
    """The stack of an OOM kill is a bystander's, unless the request was a large one."""
    mine, other = ours.named(), theirs.named()
    if {mine.get("scope"), other.get("scope")} == {"cgroup", "system"}:
        return Judged(UNKNOWN, 0, (Evidence("one is a cgroup's shortage, and one the system's", False),))
    large = "0" not in (mine.get("order", "0"), other.get("order", "0"))
    top = ours.functions[:_FRAMES_OF_A_REQUEST]
    signs = {
        "a cgroup reached its limit in both": mine.get("scope") == other.get("scope") == "cgroup",
        f"the task is {ours.task} in both": bool(ours.task) and ours.task == theirs.task,
        "the same code made a large request in both": large
        and bool(top)
        and top == theirs.functions[: len(top)],
    }
    evidence = [Evidence(text) for text, holds in signs.items() if holds]
    level = LIKELY if evidence else RELATED
    return Judged(level, len(evidence), (Evidence("both are OOM kills"), *evidence))
