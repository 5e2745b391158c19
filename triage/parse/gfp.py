"""Decodes allocation flags for kernels that print only the mask. From 4.6 on, they print the names too."""

from kb.versions import version_numbers

# By bit, from include/linux/gfp.h.
_UNTIL_4_3 = (
    "DMA HIGHMEM DMA32 MOVABLE WAIT HIGH IO FS COLD NOWARN REPEAT NOFAIL NORETRY MEMALLOC COMP ZERO"
    " NOMEMALLOC HARDWALL THISNODE RECLAIMABLE"
)
_IN_4_4 = (
    "DMA HIGHMEM DMA32 MOVABLE RECLAIMABLE HIGH IO FS COLD NOWARN REPEAT NOFAIL NORETRY MEMALLOC COMP ZERO"
    " NOMEMALLOC HARDWALL THISNODE ATOMIC - NOTRACK DIRECT_RECLAIM OTHER_NODE WRITE KSWAPD_RECLAIM"
)
_MAY_WAIT = ("WAIT", "DIRECT_RECLAIM", "RECLAIM", "KERNEL", "KERNEL_ACCOUNT", "USER", "HIGHUSER",
             "HIGHUSER_MOVABLE", "NOFS", "NOIO", "TEMPORARY", "TRANSHUGE")  # fmt: skip


def decode_gfp(mask: int, kernel: str | None) -> list[str] | None:
    """Returns the flag names in a mask, or None if this kernel's bit layout is unknown."""
    series = version_numbers(kernel or "")[:2]
    if not series or series > (4, 5):
        return None
    names = (_UNTIL_4_3 if series < (4, 4) else _IN_4_4).split()
    return [f"__GFP_{name}" for bit, name in enumerate(names) if mask >> bit & 1 and name != "-"]


def can_wait(flags: list[str]) -> bool:
    return any(flag.partition("GFP_")[2] in _MAY_WAIT for flag in flags)
