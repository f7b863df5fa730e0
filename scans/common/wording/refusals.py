"""A sentence for each code that a step or the decoder refuses with."""

from typing import TYPE_CHECKING

from django.utils.translation import gettext_lazy as _

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

# Codes are stored in the audit trail, so one that is no longer raised must stay here.
SENTENCES: dict[str, "StrOrPromise"] = {
    # Rights
    "deactivated": _("{person} has been deactivated."),
    "may_not_read": _("The {role} role may not read batches and download reports."),
    "may_not_review": _("The {role} role may not upload or review."),
    "may_not_inspect": _("The {role} role may not open the approval page."),
    "may_not_approve": _(
        "The {role} role may not approve, send back, decline, void or release a bundle."
    ),
    "may_not_audit": _("The {role} role may not read the audit trail."),
    "may_not_manage": _("The {role} role may not manage staff and the desk's rules."),
    "may_not": _("Your role may not do that."),
    # Forms. The message of "invalid" is already in words, because it holds the form's own errors.
    "invalid": "{message}",
    "changed_meanwhile": _(
        "Nothing was saved, because a colleague has made a change since you opened this page. "
        "{changes} If you still want to go ahead, press the button again."
    ),
    "page_out_of_date": _(
        "Nothing was saved, because this was changed after you opened the page. {changes} "
        "Look again, and repeat your step if you still want it."
    ),
    "no_revision": _("This page is out of date. Reload it."),
    # Any file
    "file_empty": _("The file is empty."),
    "file_too_large": _("The file is larger than the limit of {limit} MiB."),
    "line_too_long": _("A line is longer than the limit of {limit:,} characters."),
    "too_many_lines": _("The file has more than the limit of {limit:,} lines."),
    # Scanner files
    "too_many_tabs": _("Its tabs widen the file past the limit of {limit} MiB."),
    "too_many_cheques": _("The file holds more than the limit of {limit:,} cheques."),
    "not_scanner_text": _("This is not scanner text but {format}. {cause}"),
    "file_is_a_report": _(
        "This looks like a report or a list of numbers, not the scanner's drawings."
    ),
    "only_torn_cheques": _(
        "No complete cheque was found, only torn ones, the first at line {line}. "
        "Is the file cut short, or is there a blank line after every line?"
    ),
    "no_cheque": _("No complete cheque was found: a cheque is three lines of | and _ marks."),
    "duplicate": _("The same cheques were already uploaded as batch {batch}."),
    "duplicate_erased": _(
        "These are probably the cheques of batch {batch}, which has been erased. If so, delete "
        "the file. If they are new, upload it in the browser and give a reason."
    ),
    "import_overtaken": _("Another import of this file got in the way. Send the file again."),
    "cannot_read": _("The file cannot be read: {error}."),
    "same_file": _(
        "It was passed over, because batch {batch} came from elsewhere with the same cheques. "
        "If they really are other cheques, upload the file in the browser and give a reason."
    ),
    "scanner_not_utf8": _(
        "Its folder's name is not in UTF-8, so it cannot name a scanner. "
        "Rename the folder, or mount the share with iocharset=utf8."
    ),
    # Register files
    "register_not_text": _("This is {format}. Save the register as CSV, text or .xlsx."),
    "quote_not_closed": _("Line {line}: a quote is not closed."),
    "rounded": _("A spreadsheet has rounded the numbers (1.23E+08). Export the column as text."),
    "rounded_at_line": _(
        "Line {line}: A spreadsheet has rounded the numbers (1.23E+08). Export the column as text."
    ),
    "no_account_column": _("No column holds account numbers: nine digits that pass the checksum."),
    "wrong_account_column": _(
        "Column {column} does not hold account numbers: nine digits that pass the checksum."
    ),
    "several_account_columns": _(
        "It is unclear which column to use: columns {columns} all hold account numbers. "
        "Export the right one alone, or give its number as the column."
    ),
    "not_a_workbook": _(
        "This is another kind of workbook, or a damaged one. Save it as .xlsx or CSV."
    ),
    "web_page": _(
        "This is a web page or XML, whatever its name says. "
        "Open it in a spreadsheet, and save it as .xlsx or CSV."
    ),
    "strict_workbook": _(
        "This workbook is in Strict Open XML. Save it as an ordinary .xlsx or as CSV."
    ),
    "encrypted_workbook": _(
        "This workbook is encrypted. Save a copy without its password, as .xlsx or CSV."
    ),
    "old_workbook": _("This is an old Excel or Word file, such as .xls. Save it as .xlsx or CSV."),
    "several_sheets": _("The sheets “{first}” and “{second}” both hold accounts. Keep only one."),
    "only_hidden_sheet": _(
        "No sheet in sight holds accounts, and “{sheet}” is hidden. Unhide it to load it."
    ),
    "workbook_too_large": _("The workbook unpacks to more than the limit of {limit} MiB."),
    "too_many_cells": _("The workbook has too many cells. Keep only the columns that are needed."),
    "too_few_accounts": _(
        "Only {accounts:,} of its {rows:,} rows hold an account number in one column."
    ),
    "register_shrinks": _(
        "The register would shrink from {before:,} accounts to {after:,}. "
        "If that is right, add --allow-shrinking."
    ),
    "no_register_to_confirm": _("That file no longer waits to be confirmed. Choose it again."),
    "too_many_accounts": _("The file holds more than the limit of {limit:,} numbers."),
    # Account numbers
    "no_number": _("Key the number from the paper, or pick a suggestion."),
    "not_a_digit": _("“{character}” is not a digit."),
    "wrong_length": _("An account number has 9 digits; this has {length}."),
    "account_rounded": _("A spreadsheet has rounded this number. Copy it again from a text cell."),
    "fails_checksum": _("{number} fails the checksum."),
    "passes_checksum": _("{number} passes the checksum, so it is not an invalid number."),
    # ID numbers
    "id_rounded": _("Invalid: a spreadsheet has cut this number; copy it again from a text cell."),
    "id_x_not_last": _("Invalid: X can only be the last character."),
    "id_not_a_digit": _("Invalid: “{character}” is not a digit."),
    "id_none": _("Invalid: the line holds no ID number."),
    "id_several": _("Invalid: the line holds more than one ID number."),
    "id_old_card": _("Invalid: 15 digits is the old card, which has no check code."),
    "id_short_before_x": _("Invalid: only 16 digits stand before the X; there should be 17."),
    "id_wrong_length": _("Invalid: the length is {length}; it should be 17 or 18."),
    "id_wrong_code": _("Invalid: the check code should be {right}, not {given}."),
    "id_wrong_code_and_zeros": _(
        "Invalid: the check code should be {right}, not {given}; "
        "it ends in 000, so a spreadsheet may have cut it to 15 digits."
    ),
    # Reviewing
    "no_reason_for_unresolved": _("Give a reason for leaving it unresolved."),
    "no_reason_for_setting_aside": _("Give a reason for setting it aside."),
    "no_reason_for_the_rest": _("Give a reason for leaving the rest as scanned."),
    "no_reason_for_sending_back": _("Give a reason for sending it back."),
    "decided_meanwhile": _(
        "{person} has decided this cheque as {line} in the meantime. Yours was not saved."
    ),
    "decided_on_paper_meanwhile": _(
        "{person} had the paper, and has decided this cheque as {line} in the meantime. "
        "Yours was not saved."
    ),
    "fits_another_cheque": _(
        "{number} fits cheque {other} much better than this one. Check that you hold cheque "
        "{position}, and key its number again."
    ),
    "unlike_the_scan": _(
        "{number} is very unlike the scan. Check that you hold cheque {position}, "
        "and key its number again. If it is the same, it is saved."
    ),
    "spot_check_differs": _(
        "This is a spot check, and the desk did not expect {number}. Check that you hold cheque "
        "{position}, and key its number again."
    ),
    "not_suggested": _("{number} is not one of this cheque's suggestions."),
    "not_sure": _("This cheque is no longer among the sure ones."),
    "works_alone": _("There is nobody to send it back to. Reopen it instead."),
    "not_routine": _("This batch needs a closer look, so approve it on its own page."),
    "number_as_reason": _("That note is an account number. Give a reason in words."),
    "reopened_meanwhile": _(
        "{person} has reopened this cheque in the meantime. Yours was not saved."
    ),
    "set_aside_meanwhile": _(
        "{person} has set this cheque aside in the meantime. Yours was not saved."
    ),
    "put_back_meanwhile": _(
        "This cheque has been put back as it was in the meantime. Yours was not saved."
    ),
    "already_open": _("This cheque is already open."),
    "not_your_decision": _(
        "Only the person who made a decision can undo it. Reopen the cheque instead."
    ),
    "nothing_to_undo": _("There is nothing to undo: that decision no longer stands."),
    "nothing_open": _("Nothing is left to do, apart from what colleagues are working on."),
    "held_by_colleagues": _(
        "All that is left is in the hands of {names}. An approver can release it first."
    ),
    "bulk_accept_off": _("Accepting sure suggestions together is turned off on this desk."),
    "not_claimed": _("They no longer hold that bundle."),
    "too_little_to_share": _("Too little is left of that bundle to share it."),
    "batch_approved": _(
        "This batch has been approved. To change a cheque, correct it on its own page."
    ),
    "batch_void": _("This batch is void."),
    # Unresolved cheques
    "nothing_unresolved": _("This batch has no unresolved cheque to reopen any more."),
    "no_reason_for_giving_up": _("Give a reason for giving up on this cheque."),
    "no_longer_listed": _("A colleague has just dealt with this cheque. Reload the list."),
    "not_given_up": _("A colleague has put this cheque back, or reopened it. Reload the list."),
    # Scanners and days
    "no_scanner_name": _("Give the scanner a name."),
    "scanner_name_taken": _("The name “{name}” already belongs to the scanner {scanner}."),
    "scanner_merged": _("A colleague has just merged this scanner into another one."),
    "merge_with_itself": _("Choose another scanner to merge this one into."),
    "no_working_day": _("Tick at least one working day."),
    "holiday_and_worked": _("{day} is both a holiday and a working day. Take it out of one."),
    "not_expected": _("No file is expected from that scanner on that day."),
    "file_has_come": _("A file from that scanner has come in for that day."),
    "sent_batch_stays": _("This batch has been sent, so it stays on its day."),
    "day_is_closed": _("{day} is closed. An approver can open it again on its page."),
    "cannot_move_there": _("The batch cannot be moved to {day}. Reload the page."),
    "day_not_begun": _("{day} has not begun, so it cannot be closed."),
    "already_closed": _("{person} has already closed this day."),
    "not_closed": _("A colleague has already opened this day again."),
    "no_reason_for_reopening": _("Give a reason for opening the day again."),
    "keeping_too_short": _(
        "Keep batches for at least {days} days: history and the search for repeats need them."
    ),
    # Repeats
    "nothing_to_set_aside": _(
        "Nothing is left to set aside. A colleague may have been first, and a cheque stays if its "
        "twin was itself set aside."
    ),
    "none_chosen_to_set_aside": _(
        "No cheque was chosen. Tick one, or give a range that holds a repeat."
    ),
    "unlike_its_repeat": _(
        "No. {position} of batch {batch} was set aside as a repeat of this cheque, and reads clean "
        "as another number. If {number} is right, key it again, and then restore that cheque."
    ),
    "last_scan": _(
        "This is the last scan of its cheque, as no. {twin} of batch {batch} is set aside. "
        "If the paper is no cheque at all, choose “It is no cheque” under More."
    ),
    "not_shown_to_repeat": _(
        "The numbers do not show that this repeats no. {twin} of batch {batch}, so key it from "
        "the paper first. If the paper is no cheque at all, choose “It is no cheque” under More."
    ),
    "key_before_setting_aside": _(
        "This scan lies among repeats, but may be another cheque, so key it from the paper first. "
        "If the paper is no cheque at all, choose “It is no cheque” under More."
    ),
    "needs_the_paper": _(
        "Another scan of no. {position} bears another number. It has to be keyed from the paper "
        "before this batch is approved."
    ),
    "repeats_just_found": _(
        "With their decided numbers, some of these cheques repeat others. Compare them first."
    ),
    "twin_is_void": _("Batch {batch} is void, so these are the only scans of their cheques."),
    "is_a_twin": _(
        "No. {twin} has to reach the bank, because no. {position} of batch {batch} was set aside "
        "as its repeat. Restore that one first."
    ),
    "holds_twins": _(
        "These cheques have to reach the bank, because their repeats in batch {batch} were set "
        "aside. Restore those first."
    ),
    "repeats_not_explained": _("Have the repeats set aside, or say why they are not repeats."),
    # Cheques that were never scanned
    "nothing_missing": _("No cheque of this bundle is missing any more."),
    "not_so_many_missing": _("Give a number of cheques from 1 to {missing:,}."),
    "no_later_batch": _(
        "Choose the batch that they are in. It must not be void, nor wholly set aside."
    ),
    "batch_too_small": _("Batch {batch} can hold at most {room:,} more of these cheques."),
    "four_eyes_on_the_count": _(
        "Four eyes: you worked on this batch, so another approver has to record a lower recount, "
        "or give the cheques up."
    ),
    # Approving
    "details_fixed": _("The scanner and the count were fixed by the first approval."),
    "already_approved": _("This batch is already approved."),
    "already_void": _("This batch is already void."),
    "four_eyes": _(
        "Four eyes: you uploaded this batch, counted it or decided in it, so you cannot approve it."
    ),
    "batch_changed": _(
        "The batch changed after you opened this page. Look at it again, then approve."
    ),
    "still_open": _("Some cheques are still to do."),
    "warnings_not_acknowledged": _("Acknowledge the warnings about the file."),
    "count_missing": _("This desk needs the count of the bundle before a batch is approved."),
    "count_not_explained": _(
        "Explain why {counted:,} cheques were counted but {found:,} different ones were scanned."
    ),
    "no_reason_for_voiding": _("Give a reason for voiding the batch."),
    "already_sent": _(
        "Its report has already been sent, so it can be corrected but not made void."
    ),
    "no_reason_for_amending": _("Give a reason for the correction."),
    "not_approved": _("Only an approved batch can be corrected."),
    "export_under_way": _(
        "Its export is under way or was interrupted. Run the export again first."
    ),
    "amendment_in_use": _("Only a correction that changes nothing can be closed."),
    "correction_declined": _("This correction was declined, so the approved report stands."),
    "correction_approved": _(
        "This correction has already been approved. To change a cheque back, correct it again."
    ),
    "not_being_amended": _("There is no such correction any more."),
    "no_reason_for_declining": _("Say why you decline the correction."),
    "scanner_retired": _("{scanner} is retired. To use it again, choose it in the table."),
    "link_used": _("That link has been used. {person} has a password now."),
    "same_outcome": _("The cheque already stands like that."),
    "number_without_use": _("That choice takes no number. Empty the box, or choose another."),
    "beyond_the_batch": _("This batch has only the cheques from 1 to {last:,}."),
    "repeat_among_several": _(
        "No. {position} was set aside as a repeat. Leave it out, and correct it on its own page."
    ),
    "nothing_changed": _("This correction changes nothing, so there is nothing to approve."),
    # Reports
    "no_such_report": _("There is no such approved report. A draft cannot be downloaded."),
    "void_has_no_report": _("This batch is void, so it has no report to download."),
    "no_report_to_download": _(
        "There is no approved report to download. If one was sent just now, it is under “Sent”."
    ),
    "no_changed_lines": _("The first version has no changed lines."),
    "no_evidence": _("There is no such approved report, so there is no evidence pack."),
    "export_folder_gone": _(
        "{folder} is gone, with an unfinished export in it. Is its disk mounted?"
    ),
    "export_unfinished": _("An export to {folder} is unfinished. Export to that folder again."),
    "export_name_taken": _("{path} already exists with other content. Move it away first."),
    "exported_after_download": _(
        "{person} downloaded batch {batch} before this desk's first export, which has written it "
        "too. Check that the bank posts each of its cheques once."
    ),
    "export_not_collected": _(
        "{path} was not received, but is still in the folder. Move it away first."
    ),
    "route_is_download": _(
        "This desk sends its reports by download. An administrator can change that in Settings."
    ),
    "export_failed": _("A report cannot be written to {folder}: {error}."),
    "export_as_nobody": _("Nothing is exported, because nobody is called “{person}”."),
    "export_as_auditor": _(
        "Nothing is exported, because the desk's route to the bank is not chosen, and {person} is "
        "an auditor. An administrator can choose it under Settings."
    ),
    "export_as_leaver": _("Nothing is exported, because {person} has been deactivated."),
    "journal_gone": _(
        "Nothing is exported, because {folder} has lost its journal. Is its share mounted?"
    ),
    "journal_is_back": _("The export no longer misses a journal there. Reload the page."),
    "export_folder_of_another_desk": _(
        "Nothing is exported, because another desk writes to {folder}. Give each its own folder."
    ),
    "left_out_superseded": _("That version is superseded."),
    "left_out_draft": _("It is not approved."),
    "left_out_amending": _("It is being corrected."),
    "left_out_not_received": _("The bank is said not to have received it, so it goes by itself."),
    # Sendings
    "no_reason_for_not_received": _("Say how you know that the bank did not receive it."),
    "not_the_latest_sending": _("That is no longer the latest sending. Look at the batch again."),
    "already_doubted": _("{person} has already said that the bank did not receive it."),
    "not_doubted": _("Nobody says any more that the bank did not receive it."),
    "own_doubt": _("Four eyes: a second approver must confirm that the bank did not receive it."),
    "already_confirmed": _("It is already confirmed that the bank did not receive it."),
    "file_answered": _("The bank has rejected a line of {file}, so it did receive that file."),
    "answered_but_not_received": _(
        "The report of batch {batch} is recorded as not received, yet the bank has rejected a line "
        "of it. So it is not sent again. Ask the bank, and put that right on the batch's page."
    ),
    "already_sent_again": _(
        "The lines of {file} have been sent again since. The bank must post them only once."
    ),
    "report_not_at_bank": _("Changed lines count only once the bank has their report."),
    "returned_cheque_in_file": _(
        "Cheque {position} was returned to its customer, so this file cannot be sent."
    ),
    # Corrections and rejections
    "same_number": _("The cheque already has that number."),
    "correcting_a_repeat": _(
        "This scan was set aside as a repeat, so correct the other scan. If it is no repeat, tick "
        "the box that says so."
    ),
    "nobody_left_to_approve": _(
        "Four eyes: if you corrected this cheque, nobody would be left who may approve that. Have "
        "a reviewer correct it, or an administrator add an approver."
    ),
    "no_rejections": _(
        "No row holds an account number or a line. Give the bank's list as text, CSV or .xlsx."
    ),
    "too_many_rows": _("The list has more than the limit of {limit:,} rows."),
    "nothing_ticked": _("Tick each reason that means that the bank rejected the cheque."),
    "names_no_cheque": _("This row lacks the account number or the line that the others have."),
    "not_a_whole_account": _("That is no account number: nine digits that pass the checksum."),
    "account_not_in_file": _("{number} was not sent in the file that this row is about."),
    "account_not_sent": _(
        "{number} was not sent in the last {days} days. For an older cheque, name its file."
    ),
    "several_cheques": _(
        "{number} was sent {count:,} times, and the row does not say which. Name its file and "
        "line, or record it on the cheque's page."
    ),
    "no_such_file": _("The row names no file that was sent. “Sent” lists their names."),
    "file_may_be_forgotten": _(
        "The row names no file that the desk knows. If a restore has lost that file, record the "
        "rejection on the cheque's page once an administrator has settled its batch."
    ),
    "file_said_not_received": _(
        "That file is recorded as not received. First say on its batch's page that the bank has it."
    ),
    "other_account": _("That line was sent as {number}, but the row names another account."),
    "line_not_sent": _("The bank was sent no such line."),
    "line_has_no_account": _("That line went as ERR or ILL, so the bank had nothing to post."),
    "no_reason_for_rejection": _("Give the bank's reason."),
    "no_reason_for_withdrawing": _("Say what the mistake was."),
    "already_rejected": _("That rejection is already recorded."),
    "being_corrected": _("This cheque is being corrected, so it cannot be returned."),
    "cheque_returned": _("This cheque was returned to its customer, so its line stays as it is."),
    # Erasing
    "batch_erased": _("This batch's cheques and reports have been erased."),
    "no_reason_for_hold": _("Give a reason for the hold."),
    "already_on_hold": _("This batch is already on hold."),
    # Restored desks
    "desk_restored": _(
        "This desk was restored from a backup. It sends nothing until an administrator has said "
        "what the bank already holds."
    ),
    "restored_before_erasing": _(
        "This desk was restored from a backup, and may have forgotten a hold. It erases nothing "
        "until an administrator has settled the restore."
    ),
    "restore_unanswered": _("Answer for each batch. If you did, more have come: reload the page."),
    "restore_settled": _(
        "These answers were not saved, since this page had already been finished. You can still "
        "keep a batch back here."
    ),
    "forgotten_in_folder": _(
        "{file} is still in the export folder, where the bank can get it. Move it away first, or "
        "say that the bank has it."
    ),
    "batch_kept_back": _(
        "Since a restore, the desk does not know which lines the bank holds of this batch. "
        "An administrator has to settle that first."
    ),
    "rejection_may_be_outdated": _(
        "This cheque may have gone to the bank again before the restore. If the bank has still not "
        "posted it, say so on the cheque's page."
    ),
    "restore_incomplete": _(
        "First account for every file that the bank got after the backup, and tick the box."
    ),
    "no_batch_to_keep_back": _("Batch {batch} does not exist, or is void or erased."),
    "word_leaves_out_rejections": _(
        "First ask the bank whether it has posted this batch's rejected cheques, and tick the box."
    ),
    "name_already_sent": _("{name} is a file that the desk already knows."),
    "not_kept_back": _("That is already settled. Reload the page."),
    "approve_before_vouching": _(
        "You can give your word once the batch is approved, with all its corrections."
    ),
    "no_reason_for_vouching": _("Say how you know which lines the bank holds."),
    "not_a_sent_name": _(
        "“{name}” is not named like a file for the bank, such as batch-7-monday-v1.txt. "
        "A copy does not count."
    ),
    "name_of_another_batch": _("{name} is not named like this batch's files."),
    "not_a_sent_file": _(
        "{name} does not hold lines as the desk writes them. A spreadsheet may have changed it."
    ),
    "not_the_file_that_was_sent": _("{name} is not the file that was sent under that name."),
    "no_batch_for_report": _(
        "{name} fits no batch that has yet to be sent. Import its scanner file again first, "
        "under the same name."
    ),
    "no_report_for_changes": _("{name} changes a report that the desk lacks. Give that one too."),
    "several_batches_for_report": _(
        "{name} fits more than one batch. Make the wrong one void first."
    ),
    "zip_unreadable": _("{name} cannot be opened as a zip."),
    "zip_without_reports": _("{name} holds no file for the bank."),
    # Alerts
    "no_note_on_alert": _("Say what was done about it."),
    "no_alert_chosen": _("Tick an alert. If you did, a colleague has just dealt with it."),
    # Staff
    "already_set_up": _("This desk has already been set up."),
    "username_taken": _("The username {username} is taken."),
    "last_administrator": _("The desk needs at least one active administrator."),
    "own_account": _(
        "You cannot change your own role, deactivate yourself or reset your own password. "
        "Ask another administrator."
    ),
    # Signing in
    "passwords_off": _("Passwords are turned off on this desk."),
    "password_ended": _(
        "{person} signs in with the bank's sign-on, and no longer with a password."
    ),
    "weak_password": "{faults}",
    "same_password": _("Choose a password that your administrator does not know."),
    "wrong_code": _("That code is wrong, or has been used."),
    "code_too_soon": _("The last code was wrong. Wait {seconds}, and try again."),
    "wrong_first_code": _(
        "That code is wrong. Scan the picture on this page, and check the phone's clock."
    ),
    "factor_exists": _("You have just set up a second factor elsewhere. Sign in again."),
    "factor_required": _("This desk requires a second factor, so it can only be replaced."),
    "sign_on_out_of_date": _(
        "This sign-in is out of date, or was started in another browser. Start it again."
    ),
    "provider_down": _(
        "The bank's sign-on is not answering. Try again in a few minutes, or tell the bank's IT."
    ),
    "provider_refused": _("The bank's sign-on did not let you in ({reason})."),
    "provider_answer_wrong": _(
        "The desk could not trust the answer of the bank's sign-on. Try again. "
        "If it happens again, tell the bank's IT: the server's log has the cause."
    ),
    "sign_on_not_fresh": _("The bank's sign-on did not ask who is at this computer."),
    "groups_left_out": _(
        "The bank's sign-on left out your groups, because you are in too many. Ask the bank's IT "
        "to have it send only the desk's groups."
    ),
    "no_group": _("None of your groups at the bank gives access to this desk. Ask the bank's IT."),
    "not_linked": _(
        "The desk does not know you by this sign-on yet. "
        "An administrator has to confirm who you are, under Settings."
    ),
    "sign_on_taken": _("That sign-on is linked to another account. Ask an administrator."),
    "already_linked": _("The account {person} is already linked to a sign-on."),
    "link_would_demote": _(
        "Your groups at the bank give the role of {role}, which would leave the desk without an "
        "administrator. Ask the bank's IT to change your groups first."
    ),
    "provider_has_no_sign_out": _(
        "The bank's sign-on has no page for signing out. Close every window of this browser."
    ),
    "link_your_own": _("Link your own account on your account page."),
    "no_longer_waiting": _("This person is no longer waiting: the request has been dealt with."),
    "link_before_passwords_off": _(
        "First link your own account to a sign-on that is in the administrators' group. "
        "Otherwise you would lock yourself out."
    ),
    # The trail
    "trail_too_long": _(
        "A workbook is limited to {limit:,} rows. Filter the trail, for example by date, "
        "and download it in parts."
    ),
    # Seals
    "not_a_seal": _(
        "That is no seal. A seal is a number, and then five groups of four letters and digits."
    ),
    "record_changed": _("The record breaks at link {link}: {kind} {row} was changed."),
    "day_changed": _("The record breaks at batch {batch}: its working day was changed."),
    "original_changed": _("The record breaks at batch {batch}: its original file was changed."),
    "cheque_changed": _("The record breaks at batch {batch}: cheque {position} was changed."),
    "cheques_changed": _("The record breaks at batch {batch}: its cheques were changed."),
    "rejections_changed": _("The record breaks at batch {batch}: its rejections were changed."),
    "check_under_way": _(
        "Nothing was checked, because another check or an erasing is under way. Try again soon."
    ),
    "record_changed_in_batch": _(
        "The record breaks at link {link}: {kind} {row} was changed, or something that is sealed "
        "with it, as a decision is with its event. It belongs to batch {batch}."
    ),
    "record_deleted": _("The record breaks at link {link}: {kind} {row} was deleted."),
    "link_missing": _("The record breaks at link {link}, which was deleted."),
    "record_not_sealed": _("The record breaks at {kind} {row}, which has no link in the chain."),
    "seal_beyond_the_end": _(
        "The record ends before that seal. Check how you typed it. If it is right, the end of the "
        "record was deleted, or the desk was restored from an earlier backup."
    ),
    "seal_differs": _(
        "The record does not have that seal. Check how you typed it. If it is right, the record "
        "was rewritten, or the desk was restored from an earlier backup."
    ),
    "erasing_unfinished": _(
        "Batch {batch} is said to be erased, but still has cheques. Run “bankocr erase” again."
    ),
    # The command that erases
    "erase_as_nobody": _("Nothing is erased, because nobody is called “{person}”."),
    "erased_rows_in_use": _(
        "Erased numbers are still in the database's files, because a long read or a backup was in "
        "the way. Run “bankocr erase” again."
    ),
    "not_the_databases_owner": _(
        "Erased numbers are still in PostgreSQL's statistics, which only the database's owner can "
        "clear. Make the desk's user its owner, and run “bankocr erase” again."
    ),
    # Only the command line makes backups, so these are not translated.
    "backup_of_postgresql": "This desk is on PostgreSQL. Back it up with pg_dump.",
    "backup_is_live": "That is the live database. Name another file.",
    "backup_name_taken": "{path} exists and is not an earlier backup. Name another file.",
    "backup_failed": "The backup failed: {error}.",
}
