"""The models and their query sets. State is changed by the rules of each subject, never here."""

from scans.models.agreements import Agreement
from scans.models.alerts import Alert
from scans.models.batches import Batch, OriginalPart, State
from scans.models.claims import Claim
from scans.models.closings import Closing
from scans.models.decisions import Basis, Cancellation, Decision, GivingUp
from scans.models.desk import Desk, Register, RegisterDraft, Route
from scans.models.entries import Entry
from scans.models.events import Action, Event, Method, Step
from scans.models.identities import Identity
from scans.models.imports import ImportedFile
from scans.models.links import Link
from scans.models.outcomes import Outcome
from scans.models.people import Person, Right, Role
from scans.models.rejections import Rejection
from scans.models.repeats import LikeliestNumbers, Repeat
from scans.models.reports import Report
from scans.models.scanners import ExpectedFile, Scanner, ScannerName
from scans.models.second_factors import SecondFactor
from scans.models.sendings import ForgottenFile, Sending, SendingState, SentLine, Zip
from scans.models.shortfalls import ShortfallAnswer, Whereabouts

__all__ = [
    "Action",
    "Agreement",
    "Alert",
    "Basis",
    "Batch",
    "Cancellation",
    "Claim",
    "Closing",
    "Decision",
    "Desk",
    "Entry",
    "Event",
    "ExpectedFile",
    "ForgottenFile",
    "GivingUp",
    "Identity",
    "ImportedFile",
    "LikeliestNumbers",
    "Link",
    "Method",
    "OriginalPart",
    "Outcome",
    "Person",
    "Register",
    "RegisterDraft",
    "Rejection",
    "Repeat",
    "Report",
    "Right",
    "Role",
    "Route",
    "Scanner",
    "ScannerName",
    "SecondFactor",
    "Sending",
    "SendingState",
    "SentLine",
    "ShortfallAnswer",
    "State",
    "Step",
    "Whereabouts",
    "Zip",
]
