"""A set that forgets its oldest members."""

from collections.abc import Hashable


class Recent:
    def __init__(self, size: int = 20_000) -> None:
        self._size = size
        self._members: dict[Hashable, None] = {}

    def __contains__(self, member: Hashable) -> bool:
        return member in self._members

    def add(self, member: Hashable) -> bool:
        """Adds a member and returns whether it is new."""
        if member in self._members:
            return False
        self._members[member] = None
        if len(self._members) > self._size:
            del self._members[next(iter(self._members))]
        return True
