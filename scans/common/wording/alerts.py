"""A sentence for each problem that refuses nothing, and is only listed as an alert."""

from typing import TYPE_CHECKING

from django.utils.translation import gettext_lazy as _

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

# Codes are stored with each alert, so one that is no longer used must stay here.
SENTENCES: dict[str, "StrOrPromise"] = {
    "spot_check_missed": _(
        "A spot check missed at the scanner {scanner}: the desk was sure of no. {position} of "
        "batch {batch}, and the paper bears another number. That batch's other sure cheques now "
        "need the paper. Have the scanner looked at."
    ),
    "spot_check_missed_unnamed": _(
        "A spot check missed: the desk was sure of no. {position} of batch {batch}, and the paper "
        "bears another number. That batch's other sure cheques now need the paper. Have its "
        "scanner looked at."
    ),
    "sent_as_wrong_changes": _(
        "Version {version} of batch {batch} was sent as changes to version {baseline}, which the "
        "bank does not seem to have held. Ask the bank what it has posted. If that is not version "
        "{version}, record on the batch's page that the bank did not receive it."
    ),
    "downloaded_beside_export": _(
        "{person} downloaded version {version} of batch {batch}, but this desk exports, so the "
        "report counts as not yet sent. Check that the bank has not posted that download."
    ),
    "taking_back_forgotten": _(
        "{file} was taken back from the export folder, which the restore has lost. Record on the "
        "batch's page that the bank did not receive it."
    ),
    "collected_after_all": _(
        "{file} was collected from the export folder after it was said not to have been received. "
        "It counts as sent. If the bank still lacks it, record that again."
    ),
    "downloaded_before_export": _(
        "This desk now sends by export. What was downloaded before stays sent, and is not "
        "exported. Check that the bank has those files, {total:,} in all: {files}."
    ),
    "another_folder": _(
        "The desk now exports to {folder}, which it had not used before. Check that the bank "
        "collects from there."
    ),
    "written_elsewhere": _(
        "{file} was exported while another folder stood in the place of this one. If the bank "
        "lacks it, record on the batch's page that it was not received."
    ),
    "erasing_not_finished": _(
        "A run of “bankocr erase” has not finished. Unless it is still running, run it again."
    ),
    "register_not_loaded": _(
        "The account register was not loaded from {file} on {day}, so it stays as it was. {cause}"
    ),
    "amendment_forgotten": _(
        "The bank has the correction {file}, which the restore has lost. Make the same correction "
        "again. It will not be sent twice."
    ),
    "held_lines_may_differ": _(
        "The bank got this batch before the restore, so nothing is sent. Its lines may "
        "differ from those that are approved now. Have the bank compare them with a copy."
    ),
    "rejected_number_approved": _(
        "No. {position} of batch {batch} was approved, and not yet sent, when the bank rejected "
        "its account for another cheque. Check its paper, and correct it if the number is wrong."
    ),
}
