"""What is stored, and its query sets. State changes in `scans.workflow`, never here."""

from scans.models.batches import Batch, OriginalPart, State
from scans.models.decisions import Basis, Decision, Outcome
from scans.models.desk import Desk, Register
from scans.models.entries import Entry
from scans.models.events import Action, Event, Step
from scans.models.people import Person, Right, Role
from scans.models.reports import Export, Report

__all__ = [
    "Action",
    "Basis",
    "Batch",
    "Decision",
    "Desk",
    "Entry",
    "Event",
    "Export",
    "OriginalPart",
    "Outcome",
    "Person",
    "Register",
    "Report",
    "Right",
    "Role",
    "State",
    "Step",
]
