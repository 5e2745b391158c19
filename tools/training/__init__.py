"""Fits the matcher's model. Nothing on the paste path imports this."""
