"""Mailing lists in public-inbox's git format, as fixes and reports. See docs/importing.md.

`reading.read_archive` and `changelogs.read_changelog` add to the file that `state.open_state` opens.
`history.records` folds what it holds into fixes and reports, and `tickets.list_tickets` makes those tickets.
"""
