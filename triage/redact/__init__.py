"""Replaces hosts, addresses, NIDs and user names with consistent placeholders."""

from triage.redact.redactor import Redactor, redact

__all__ = ["Redactor", "redact"]
