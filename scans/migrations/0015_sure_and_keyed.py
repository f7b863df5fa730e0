from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scans", "0001_squashed_0014"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="desk",
            name="sure_sheet",
        ),
        migrations.AddField(
            model_name="batch",
            name="sure_doubt",
            field=models.FloatField(default=0, editable=False),
        ),
        migrations.AddField(
            model_name="decision",
            name="keyed",
            field=models.BooleanField(db_default=False, verbose_name="keyed"),
        ),
        migrations.AddField(
            model_name="entry",
            name="is_sure",
            field=models.BooleanField(db_default=False, verbose_name="sure"),
        ),
        migrations.AlterField(
            model_name="decision",
            name="basis",
            field=models.CharField(
                blank=True,
                choices=[
                    ("paper", "keyed from the paper"),
                    ("suggestion", "taken on suggestion"),
                    ("scan", "without the paper"),
                ],
                max_length=10,
                verbose_name="basis",
            ),
        ),
        migrations.AlterField(
            model_name="event",
            name="action",
            field=models.CharField(
                choices=[
                    ("uploaded", "Uploaded"),
                    ("details_changed", "Changed the scanner or count"),
                    ("decided", "Decided"),
                    ("accepted_sheet", "Accepted the sure ones"),
                    ("left_the_rest", "Left the rest as scanned"),
                    ("set_aside_repeats", "Set aside repeats"),
                    ("undone", "Undone"),
                    ("reopened", "Reopened"),
                    ("reopened_unresolved", "Reopened the unresolved cheques"),
                    ("gave_up", "Gave up on an unresolved cheque"),
                    ("put_back", "Put a cheque back on the unresolved list"),
                    ("sent_back", "Sent back"),
                    ("doubted", "Sent to the paper"),
                    ("released", "Released a claim"),
                    ("approved", "Approved"),
                    ("voided", "Voided"),
                    ("amendment_opened", "Opened an amendment"),
                    ("amendment_withdrawn", "Withdrew an amendment"),
                    ("downloaded", "Downloaded the report"),
                    ("exported", "Exported the report"),
                    ("receipt_doubted", "Said that the bank did not receive it"),
                    ("receipt_affirmed", "Said that the bank has it after all"),
                    ("not_received", "Returned a report to the queue"),
                    ("took_evidence", "Downloaded the evidence"),
                    ("took_changes", "Downloaded the changed lines"),
                    ("took_trail", "Downloaded the audit trail"),
                    ("took_batch_list", "Downloaded the list of batches"),
                    ("passed_over", "Passed over a copy of a file"),
                    ("dealt_with", "Dealt with an alert"),
                    ("refused", "Was refused"),
                    ("signed_in", "Signed in"),
                    ("signed_out", "Signed out"),
                    ("sign_in_failed", "Failed to sign in"),
                    ("staff_added", "Added staff"),
                    ("staff_changed", "Changed staff"),
                    ("password_set", "Set a password"),
                    ("factor_set_up", "Set up a second factor"),
                    ("factor_removed", "Removed a second factor"),
                    ("sign_on_linked", "Linked a sign-on"),
                    ("sign_on_unlinked", "Unlinked a sign-on"),
                    ("sign_on_dismissed", "Dismissed an unknown sign-on"),
                    ("rules_changed", "Changed the rules"),
                    ("scanner_added", "Added a scanner"),
                    ("scanner_changed", "Changed a scanner"),
                    ("scanners_merged", "Merged two scanners"),
                    ("register_changed", "Changed the register"),
                    ("backed_up", "Made a backup"),
                ],
                max_length=20,
                verbose_name="action",
            ),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                condition=models.Q(("is_open", True), ("is_sure", False)),
                fields=["batch", "position"],
                name="entry_paper",
            ),
        ),
    ]
