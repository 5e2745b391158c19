"""Explains findings, tells causes from their fallout, and puts them in reading order."""
