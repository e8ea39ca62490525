"""Talks to a glyphd daemon, with NumPy arrays in and out.

with glyphd.Client() as client:
    results = client.score("book", numpy.load("requests.npy"))
"""

from ._client import Client, Description, Match
from ._errors import (
    AccessError,
    BusyError,
    ChangedError,
    Error,
    LimitError,
    NoLibraryError,
    OutcomeUnknownError,
    StorageError,
    UnreachableError,
)
from ._records import METRICS, NO_MATCH, RECORD, RESULT, levels, records

__all__ = [
    "METRICS",
    "NO_MATCH",
    "RECORD",
    "RESULT",
    "AccessError",
    "BusyError",
    "ChangedError",
    "Client",
    "Description",
    "Error",
    "LimitError",
    "Match",
    "NoLibraryError",
    "OutcomeUnknownError",
    "StorageError",
    "UnreachableError",
    "levels",
    "records",
]
