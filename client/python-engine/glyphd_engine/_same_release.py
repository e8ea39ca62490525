"""Importing this refuses a package glyphd of another release, which Python would take in place of our own copy."""

import glyphd

from ._native import VERSION

if getattr(glyphd, "__version__", None) != VERSION:
    raise ImportError(
        f"glyphd-engine {VERSION} needs glyphd of the same release: `pip uninstall glyphd` leaves its own"
    )
