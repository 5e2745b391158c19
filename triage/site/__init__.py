"""Manages a site's own database: imports, confirmed and rejected logs, and sightings."""
