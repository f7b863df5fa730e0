"""The upgrade works out what the bank holds from the downloads and exports that are on record."""

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from scans.models import Alert, Batch, Desk, Sending, Zip
from scans.sending import sendings

BEFORE = [("scans", "0002_events_as_data")]


class OldDesk:
    """Stores what release 1 stored for each step."""

    def __init__(self, apps):
        self.apps = apps
        self.clerk = self.model("Person").create(username="clerk", role="reviewer")
        self.auditor = self.model("Person").create(username="auditor", role="auditor")
        self.batches = {}

    def model(self, model_name):
        """Return the manager of a model, as that model was before the upgrade."""
        return self.apps.get_model("scans", model_name).objects

    def event(self, action, name, actor=None, detail="", version=None):
        """Store an event about a report of the batch with this name, and return that report."""
        batch = self.batches[name]
        report = batch.reports.get(version=version or batch.version)
        fields = {"actor": actor or self.clerk, "batch": batch, "report": report}
        self.model("Event").create(action=action, detail=detail, **fields)
        return report

    def approve(self, name, amends=None):
        if name not in self.batches:
            self.batches[name] = self.model("Batch").create(
                name=name, uploader=self.clerk, reader_version=1, entry_count=1, state="approved"
            )
        batch = self.batches[name]
        batch.version += 1
        batch.save()
        batch.reports.create(
            version=batch.version,
            content=f"{batch.version:09}\n".encode(),
            sha256=str(batch.version),
            approver=self.clerk,
            four_eyes=True,
            amends=batch.reports.filter(version=amends).first(),
        )
        self.event("approved", name)

    def export(self, name):
        report = self.event("exported", name)
        self.model("Export").create(report=report, folder="/", finished=True)


@pytest.mark.django_db(transaction=True)
def test_each_sending_counts_under_the_route_of_its_time():
    call_command("migrate", "scans", "zero", verbosity=0)
    executor = MigrationExecutor(connection)
    executor.loader = MigrationLoader(connection, replace_migrations=False)
    old = OldDesk(executor.migrate(BEFORE).apps)
    try:
        for name in "zipped", "zipped too":
            old.approve(name)
            old.event("downloaded", name, detail="a.txt, in a zip")

        old.approve("only looked at")
        old.event("downloaded", "only looked at", old.auditor)
        old.event("took_evidence", "only looked at")
        old.approve("only looked at", amends=1)
        old.event("downloaded", "only looked at", version=1)

        old.approve("changed back")
        old.event("downloaded", "changed back")
        for _ in range(2):
            old.approve("changed back", amends=1)
            old.event("took_changes", "changed back")

        old.approve("before a change of role")
        old.event("downloaded", "before a change of role")
        old.approve("exported apart")
        old.event("took_evidence", "exported apart", old.auditor)
        old.approve("exported apart", amends=1)
        old.export("exported apart")
        old.approve("downloaded too late")
        old.event("downloaded", "downloaded too late")

        old.model("Event").create(
            action="staff_changed", subject=old.clerk, detail="Role: reviewer → auditor."
        )
        old.model("Person").filter(pk=old.clerk.pk).update(role="auditor")
    finally:
        call_command("migrate", verbosity=0)

    sent = set(Batch.objects.sent().values_list("name", flat=True))
    assert sent == {"zipped", "zipped too", "before a change of role", "exported apart"}
    queue = [batch.name for batch in sendings.queue()]
    assert queue == ["only looked at", "changed back", "downloaded too late"]
    baselines = [sendings.file_of(batch.reports.last()).baseline for batch in sendings.queue()]
    assert [report.version if report else None for report in baselines] == [None, 2, None]
    assert Sending.objects.filter(zip=Zip.objects.get()).count() == 2
    assert list(Alert.objects.order_by("pk").values_list("batch__name", "code")) == [
        ("exported apart", "sent_as_wrong_changes"),
        ("downloaded too late", "downloaded_beside_export"),
    ]
    assert Desk.current().sends_by_export
    [listed] = Sending.objects.to_hand_on()
    assert listed.file.endswith("-exported-apart-v2-amendment-changes.csv")
