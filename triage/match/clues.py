"""The model's features, and one observation of one of them."""

from typing import NamedTuple

# Each feature, and the sign that its weight must have. Details that few reports show share one weight.
FEATURES = {
    "top_agrees": 1,
    "all_agrees": 1,
    "run": 1,
    "rare_shared": 1,
    "same_fault_site": 1,
    "other_culprit": -1,
    "paths_part": -1,
    "extra_frames": -1,
    "other_subsystem": -1,
    "other_kind": -1,
    "other_callee": -1,
    "same_name": 1,
    "same_detail": 1,
    "other_detail": -1,
    "near_line": 1,
    "same_task": 1,
    "near_release": 1,
    "far_release": -1,
}


class Clue(NamedTuple):
    feature: str
    value: float  # positive; a feature with no clue is 0
    text: str
