import django.db.models.deletion
import django.db.models.expressions
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("scans", "0030_drop_stored_conclusions"),
    ]

    operations = [
        migrations.CreateModel(
            name="ShortfallAnswer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("cheques", models.PositiveIntegerField()),
                (
                    "whereabouts",
                    models.CharField(
                        choices=[
                            ("other_batch", "They are in another batch"),
                            ("recount", "A recount was lower"),
                            ("given_up", "They are given up"),
                        ],
                        max_length=12,
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="batch",
            name="postable_count",
            field=models.PositiveIntegerField(default=0, verbose_name="of those, with an account"),
        ),
        migrations.AddField(
            model_name="batch",
            name="repeat_count",
            field=models.PositiveIntegerField(default=0, verbose_name="set aside as repeats"),
        ),
        migrations.AddField(
            model_name="batch",
            name="unlisted_shortfall",
            field=models.PositiveIntegerField(default=0, editable=False),
        ),
        migrations.AddField(
            model_name="repeat",
            name="may_disagree",
            field=models.BooleanField(default=False),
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
                    ("accounted_for", "Accounted for cheques that were not scanned"),
                    ("answer_withdrawn", "Put missing cheques back on the list"),
                    ("sent_back", "Sent back"),
                    ("doubted", "Sent to the paper"),
                    ("drew_spot_checks", "Drew the spot checks"),
                    ("spot_check_missed", "Reopened for a missed spot check"),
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
                    ("handed_on", "Said that the bank has the file"),
                    ("took_back", "Took a file back from the export folder"),
                    ("folder_renewed", "Said that the export folder is new"),
                    ("marked_restored", "Said that the desk was restored"),
                    ("gave_bank_file", "Gave the desk a file that the bank got"),
                    ("bank_lacks_file", "Said that the bank lacks a forgotten file"),
                    ("vouched", "Gave their word for the lines that the bank holds"),
                    ("restore_settled", "Said what the bank holds after a restore"),
                    ("already_held", "Counted a report as sent before the restore"),
                    ("took_evidence", "Downloaded the evidence"),
                    ("took_changes", "Downloaded the changed lines"),
                    ("took_trail", "Downloaded the audit trail"),
                    ("took_batch_list", "Downloaded the list of batches"),
                    ("took_sent_list", "Downloaded the list of sent files"),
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
                    ("rejected", "Recorded a rejection by the bank"),
                    ("rejection_withdrawn", "Withdrew a rejection"),
                    ("returned", "Returned a cheque to its customer"),
                    ("no_cheques", "Said whether a branch had no cheques"),
                    ("searched", "Searched for an account"),
                    ("held", "Put a batch on hold"),
                    ("hold_ended", "Ended a hold"),
                    ("erased", "Erased"),
                ],
                max_length=20,
                verbose_name="action",
            ),
        ),
        migrations.AddIndex(
            model_name="batch",
            index=models.Index(
                condition=models.Q(
                    (
                        "counted__gt",
                        django.db.models.expressions.CombinedExpression(
                            django.db.models.expressions.CombinedExpression(
                                models.F("entry_count"), "-", models.F("repeat_count")
                            ),
                            "+",
                            models.F("unlisted_shortfall"),
                        ),
                    ),
                    ("erased_at", None),
                ),
                fields=["id"],
                name="batch_with_shortfall",
            ),
        ),
        migrations.AddField(
            model_name="shortfallanswer",
            name="batch",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="shortfall_answers",
                to="scans.batch",
            ),
        ),
        migrations.AddField(
            model_name="shortfallanswer",
            name="event",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="scans.event",
            ),
        ),
        migrations.AddField(
            model_name="shortfallanswer",
            name="found_in",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="arrivals",
                to="scans.batch",
            ),
        ),
    ]
