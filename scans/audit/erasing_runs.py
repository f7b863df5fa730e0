"""One run of `bankocr erase`, which erases the account numbers of old batches.

The run's process may be killed at any moment. The next run then finishes the work.
"""

from collections.abc import Callable

from django.db import transaction
from django.utils import timezone

from scans.audit import erasing
from scans.audit.erasing import Erasure
from scans.audit.rewriting import rewrite_database
from scans.common.errors import Problem, Refused
from scans.common.locks import job_lock
from scans.intake import alerts
from scans.models import Desk, Person

# All the alerts about erasing have this topic, so that a run can replace those of the last run.
TOPIC = "erase"


def run(actor: Person | str, report: Callable[[Erasure], None]) -> list[Refused]:
    """Erase what is due, finish what an earlier run began, and return what went wrong.

    Each fault stays listed as an alert until a later run no longer finds it. If the command was
    given an unknown username, `actor` is that username, so that the mistake becomes an alert too.
    """
    with job_lock("erase"):
        # A killed run cannot report its own failure, so each run counts as failed until it ends.
        with transaction.atomic():
            Desk.objects.update(erasing_ran_at=timezone.now(), erasing_failed=True)
            alerts.replace_for_topic(TOPIC, [])
            alerts.add(about=(TOPIC,), problem=Problem("erasing_not_finished"), topic=TOPIC)
        faults: list[Refused] = []
        try:
            _erase(actor, report, faults)
        except Refused as refusal:
            faults.append(refusal)
        faults_without_batch = [(fault, None) for fault in faults]
        alerts.replace_for_topic(TOPIC, faults_without_batch)
        Desk.objects.update(erasing_failed=bool(faults))
    return faults


def _erase(actor: Person | str, report: Callable[[Erasure], None], faults: list[Refused]) -> None:
    """Do the run's work, and add each fault to `faults`, which outlasts a raised `Refused`."""
    if isinstance(actor, str):
        raise Refused("erase_as_nobody", person=actor)
    keep_days = Desk.current().keep_days  # This is None if the desk keeps everything for ever.
    if keep_days:
        erasure = Erasure(actor, keep_days)
        erasure.erase_batches()
        report(erasure)
        erasure.erase_the_rest()
        faults += erasure.faults
    erasing.delete_cheques_left_over()
    # Deleted rows stay in the database's files until those files are rewritten.
    if Desk.current().needs_rewriting:
        rewrite_database()
        Desk.objects.update(needs_rewriting=False)
