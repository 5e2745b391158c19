"""Mines public fixes and reports for the history index. See docs/history.md."""
