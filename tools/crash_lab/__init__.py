"""Makes a real kernel fail in known ways, inside QEMU, and keeps its logs. See docs/crash-lab.md."""


class LabError(Exception):
    """Its text is fit to show."""
