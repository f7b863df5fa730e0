"""The evidence pack: a zip that explains every line of one report. It needs no Django."""

from scans.evidence.layout import (
    APPROVAL,
    DECISIONS,
    FORMAT,
    MANIFEST,
    MEMBERS,
    ORIGINAL,
    REPORT,
    STROKES,
)
from scans.evidence.verifying import FAULTS_NAMED, MAX_MEMBER, Verdict, verify_pack
from scans.evidence.writing import EntryAsRead, write_pack

__all__ = [
    "APPROVAL",
    "DECISIONS",
    "FAULTS_NAMED",
    "FORMAT",
    "MANIFEST",
    "MAX_MEMBER",
    "MEMBERS",
    "ORIGINAL",
    "REPORT",
    "STROKES",
    "EntryAsRead",
    "Verdict",
    "verify_pack",
    "write_pack",
]
