"""Looks up the tickets in which a fingerprint was seen before."""

from typing import NamedTuple

from kb.database import Database

_MOST_SHOWN = 20


class Sighting(NamedTuple):
    ticket: str
    date: str


def sightings_of(site: Database, fingerprint: str) -> tuple[Sighting, ...]:
    """Lists the sightings of a fingerprint, newest first."""
    if not site.query("SELECT 1 FROM sqlite_master WHERE name = 'sightings'"):
        return ()
    sql = "SELECT ticket, date FROM sightings WHERE fingerprint = ? ORDER BY date DESC, ticket LIMIT ?"
    return tuple(Sighting(*row) for row in site.query(sql, [fingerprint, _MOST_SHOWN]))
