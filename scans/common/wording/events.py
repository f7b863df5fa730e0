"""The audit trail's details, made from each event's data and the comment that its actor gave.

Each action that stores data has a describer here, which `@_describes` registers. A describer yields
sentences, and the empty ones are dropped. The comment follows the last sentence, so a describer can
introduce the comment with a sentence that ends in a colon.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from scans.common.wording.changes import describe_changes, describe_role
from scans.common.wording.problems import describe_alert, describe_problem
from scans.common.wording.punctuation import labelled, listed, sentences
from scans.common.wording.reasons import describe_reason
from scans.common.wording.setting_up import SETTING_UP
from scans.models import Action, Method, Route, Step, Whereabouts
from scans.models.batches import load_notice
from scans.models.decisions import PRESENTS_AGAIN, SETTLES_SCANS

Data = dict[str, Any]
Describer = Callable[[Data], Iterator[str]]

_DESCRIBERS: dict[str, Describer] = {}
_MOST_POSITIONS_LISTED = 20


def describe_event(
    action: str, data: Data, comment: str, detail: str, is_erased: bool = False
) -> str:
    """Return an event's details in the reader's language.

    An event from release 1 has no data and no comment. It has a finished text, `detail`, instead.
    """
    if is_erased and not (data or comment or detail):
        return _("Its details were erased.")
    facts = _DESCRIBERS[action](data) if data else ()
    return sentences([detail, *facts, describe_reason(comment)])


def _describes(action: Action) -> Callable[[Describer], Describer]:
    """Register the decorated function as the describer of this action's events."""

    def register(describer: Describer) -> Describer:
        _DESCRIBERS[action] = describer
        return describer

    return register


@_describes(Action.UPLOADED)
def _uploaded(data: Data) -> Iterator[str]:
    yield ngettext(
        "{file}: {cheques:,} cheque, SHA-256 {sha256}.",
        "{file}: {cheques:,} cheques, SHA-256 {sha256}.",
        data["cheques"],
    ).format_map(data)
    if data["counted"] is not None:
        yield _("Cheques counted: {counted:,}.").format_map(data)
    if data["copy_of"]:
        yield _("Forced, as a copy of batch {copy_of}:").format_map(data)


@_describes(Action.DETAILS_CHANGED)
@_describes(Action.STAFF_CHANGED)
@_describes(Action.RULES_CHANGED)
def _changed(data: Data) -> Iterator[str]:
    yield describe_changes(data)
    yield _describe_via(data)


@_describes(Action.ACCEPTED_SURE)
@_describes(Action.LEFT_THE_REST)
@_describes(Action.REOPENED_UNRESOLVED)
def _decided_together(data: Data) -> Iterator[str]:
    yield ngettext("{cheques:,} cheque.", "{cheques:,} cheques.", data["cheques"]).format_map(data)


@_describes(Action.DREW_SPOT_CHECKS)
def _drew_spot_checks(data: Data) -> Iterator[str]:
    yield _("One sure cheque in {one_in:,}, at random: no. {positions}.").format(
        one_in=data["one_in"], positions=listed(data["positions"])
    )


@_describes(Action.DECIDED)
def _decided(data: Data) -> Iterator[str]:
    if data.get("correction") or data.get("correction_in_review"):
        yield _("A correction of an approved line.")
    if SETTLES_SCANS in data:
        yield _("Its two scans had disagreed.")
    if PRESENTS_AGAIN in data:
        yield _("It presents the rejected number again.")
    spot_check_results = {
        "agreed": _("Spot check: the paper agrees."),
        "missed": _("Spot check: the paper differs from the sure suggestion."),
        "not_made": _("Spot check: not made."),
    }
    if "spot_check" in data:
        yield spot_check_results.get(data["spot_check"], "")


@_describes(Action.SPOT_CHECK_MISSED)
def _spot_check_missed(data: Data) -> Iterator[str]:
    yield from _decided_together(data)
    yield _("The miss was no. {position}.").format_map(data)


@_describes(Action.SET_ASIDE_REPEATS)
def _set_aside_repeats(data: Data) -> Iterator[str]:
    yield from _decided_together(data)
    yield describe_repeat(data)
    if confirmed_positions := data.get("same"):
        positions = _shortened_list(confirmed_positions)
        yield _("Not certain, but said to be the same: no. {numbers}.").format(numbers=positions)


@_describes(Action.ACCOUNTED_FOR)
def _accounted_for(data: Data) -> Iterator[str]:
    by_whereabouts = {
        Whereabouts.OTHER_BATCH: _("Cheques that turned up in batch {found_in}: {cheques:,}."),
        Whereabouts.RECOUNT: _("A recount was lower by {cheques:,}."),
        Whereabouts.GIVEN_UP: _("Cheques given up: {cheques:,}."),
    }
    yield by_whereabouts[data["whereabouts"]].format_map(data)


@_describes(Action.ANSWER_WITHDRAWN)
@_describes(Action.UNDONE)
def _undone(data: Data) -> Iterator[str]:
    yield ngettext(
        "Event {event}: {cheques:,} cheque.", "Event {event}: {cheques:,} cheques.", data["cheques"]
    ).format_map(data)


@_describes(Action.APPROVED)
def _approved(data: Data) -> Iterator[str]:
    yield _("Version {version}, SHA-256 {sha256}.").format_map(data)
    if not data["four_eyes"]:
        yield _("The four-eyes rule was off.")
    for stored_notice in data["acknowledged"]:
        warning = load_notice(stored_notice).describe(_)  # `describe` translates with `_`.
        yield _("Acknowledged: {warning}").format(warning=warning)
    if data.get("repeats"):
        yield from map(describe_repeat, data["repeats"])
        yield _("They are not repeats, because: “{repeats_explanation}”").format_map(data)
    if data["count_differs"]:
        yield _("The count differs:")


@_describes(Action.DOWNLOADED)
@_describes(Action.TOOK_CHANGES)
def _downloaded(data: Data) -> Iterator[str]:
    if data["in_zip"]:
        yield _("{file}, in a zip.").format_map(data)
    else:
        yield _("{file}.").format_map(data)
    if data.get("sent"):
        yield _("This sent it to the bank.")
    if "sha256" in data:
        yield _("SHA-256 {sha256}.").format_map(data)


@_describes(Action.SAID_NOT_RECEIVED)
@_describes(Action.RECEIPT_AFFIRMED)
@_describes(Action.NOT_RECEIVED)
@_describes(Action.HANDED_ON)
@_describes(Action.ALREADY_HELD)
@_describes(Action.GAVE_BANK_FILE)
@_describes(Action.BANK_LACKS_FILE)
def _which_file(data: Data) -> Iterator[str]:
    if "file" in data:
        yield _("{file}.").format_map(data)
    elif data["route"] == Route.EXPORT:
        yield _("The export of version {version}.").format_map(data)
    else:
        yield _("The download of version {version}.").format_map(data)


@_describes(Action.REJECTED)
@_describes(Action.REJECTION_WITHDRAWN)
def _rejected(data: Data) -> Iterator[str]:
    if "file" in data:
        yield _("{file}.").format_map(data)
    if "list" in data:
        yield _("With the list {list}.").format_map(data)


@_describes(Action.DEALT_WITH)
def _dealt_with(data: Data) -> Iterator[str]:
    yield describe_alert(data)


@_describes(Action.PASSED_OVER)
@_describes(Action.EXPORTED)
@_describes(Action.BACKED_UP)
@_describes(Action.TOOK_BACK)
@_describes(Action.FOLDER_RENEWED)
def _path_and_hash(data: Data) -> Iterator[str]:
    yield data["path"]
    if "sha256" in data:
        yield _("SHA-256 {sha256}.").format_map(data)


@_describes(Action.RESTORE_SETTLED)
def _restore_settled(data: Data) -> Iterator[str]:
    """Describe an administrator's statement, after a restore, of which files the bank has."""
    held = listed(data["held"]) or _("none")
    not_held = listed(data["not_held"]) or _("none")
    yield _("The bank has: {held}. It lacks: {not_held}.").format(held=held, not_held=not_held)
    if batches := data.get("no_later_file"):
        yield _("It got no later file of: {batches}.").format(batches=listed(batches))
    if data.get("is_complete"):
        yield _("On their word, the bank got no file after the backup that is not accounted for.")


@_describes(Action.VOUCHED)
def _vouched(data: Data) -> Iterator[str]:
    """Describe an administrator's statement, after a restore, of which lines the bank holds."""
    yield _("The bank has {files}, and holds the lines of version {version}.").format(
        files=listed(data["files"]), version=data["version"]
    )
    if data["unposted"]:
        yield _("It has still not posted these rejected cheques: {positions}.").format(
            positions=listed(data["unposted"])
        )


@_describes(Action.ERASED)
def _erased(data: Data) -> Iterator[str]:
    yield _("Details of old searches and other events: {events:,}. Registers: {registers}.").format(
        events=data["events"], registers=listed(data["registers"]) or _("none")
    )


@_describes(Action.SEARCHED)
@_describes(Action.TOOK_TRAIL)
@_describes(Action.TOOK_BATCH_LIST)
@_describes(Action.TOOK_SENT_LIST)
def _filters_used(data: Data) -> Iterator[str]:
    by_filter = {
        "person": _("Person: {person}."),
        "action": _("Action: {action}."),
        "batch": _("Batch: {batch}."),
        "event": _("Event: {event}."),
        "account": _("Account: {account}."),
        "since": _("From {since}."),
        "until": _("To {until}."),
    }
    for name, sentence in by_filter.items():
        if name in data:
            yield sentence.format_map(data)


@_describes(Action.REFUSED)
def _refused(data: Data) -> Iterator[str]:
    step = Step(data["step"]).label.format_map(data)
    yield labelled(step, describe_problem(data["code"], data["values"]))


@_describes(Action.SIGNED_IN)
@_describes(Action.SIGN_IN_FAILED)
def _sign_in(data: Data) -> Iterator[str]:
    if "method" in data:
        method = Method(data["method"]).label
        yield _("{method}, from {address}.").format(method=method, address=data["address"])
    if not data.get("known_name", True):
        yield _("Unknown username.")
    if "subject" in data:
        yield from _identity(data)
    if data.get("locked"):
        yield _("The name was locked, after too many wrong passwords.")
    if "code" in data:
        yield _why_sign_in_failed(data)


def _why_sign_in_failed(data: Data) -> str:
    # For these two codes, `describe_problem` speaks to the person who failed to sign in. The trail
    # is read by other people, so it has its own sentences.
    if data["code"] == "no_group":
        return _("None of their groups gives a role.")
    if data["code"] == "not_linked":
        return _("They are linked to no account.")
    return describe_problem(data["code"], data["values"])


@_describes(Action.SIGN_ON_LINKED)
@_describes(Action.SIGN_ON_UNLINKED)
@_describes(Action.SIGN_ON_DISMISSED)
def _identity(data: Data) -> Iterator[str]:
    yield _("{name}: subject {subject} at {issuer}.").format_map(data)


@_describes(Action.STAFF_ADDED)
def _staff_added(data: Data) -> Iterator[str]:
    yield _("Role: {role}.").format(role=describe_role(data["role"]))
    if data.get("full_name"):
        yield _("Full name: {full_name}.").format_map(data)
    yield _describe_via(data)


@_describes(Action.PASSWORD_SET)
@_describes(Action.FACTOR_REMOVED)
def _reset(data: Data) -> Iterator[str]:
    if data["via"] == "admin":
        yield _("Reset by an administrator.")
    else:
        yield _describe_via(data)


@_describes(Action.FACTOR_SET_UP)
def _factor_set_up(data: Data) -> Iterator[str]:
    if data["replaced"]:
        yield _("It replaces the earlier one.")


def _describe_via(data: Data) -> str:
    """Say how a change was made, if it was made in an unusual way."""
    ways = {
        "first_run": _("First run."),
        "link": _("With a one-time link."),
        "shell": _("On the server's command line."),
        "sign_on": _("As the bank's sign-on says."),
    }
    return ways.get(data.get("via", ""), "")


@_describes(Action.SCANNER_ADDED)
@_describes(Action.SCANNER_CHANGED)
def _scanner_changed(data: Data) -> Iterator[str]:
    yield _("Scanner: {scanner}.").format_map(data)
    yield describe_changes(data.get("changes", {}))


@_describes(Action.NO_CHEQUES)
def _no_cheques(data: Data) -> Iterator[str]:
    if data["no_cheques"]:
        yield _("{scanner} had none on {day}.").format_map(data)
    else:
        yield _("{scanner} is expected again on {day}.").format_map(data)


@_describes(Action.MOVED)
def _moved(data: Data) -> Iterator[str]:
    yield describe_changes(data)
    if data["by_calendar"]:
        yield _("That followed from a change of the calendar.")


@_describes(Action.DAY_CLOSED)
@_describes(Action.DAY_REOPENED)
def _closed_or_reopened(data: Data) -> Iterator[str]:
    yield _("Working day: {day}.").format_map(data)
    if "sheet" in data:
        yield _("Open items: {count:,}.").format(count=data["sheet"]["item_count"])


@_describes(Action.DISMISSED)
def _dismissed(data: Data) -> Iterator[str]:
    yield str(SETTING_UP[data["kind"]])


@_describes(Action.SCANNERS_MERGED)
def _scanners_merged(data: Data) -> Iterator[str]:
    yield ngettext(
        "{scanner}, with {batches:,} batch, is now part of {into}.",
        "{scanner}, with {batches:,} batches, is now part of {into}.",
        data["batches"],
    ).format_map(data)


@_describes(Action.REGISTER_CHANGED)
def _register_changed(data: Data) -> Iterator[str]:
    if data["register"] is None:
        yield _("New batches use no register.")
        return
    yield ngettext(
        "Register {register} ({file}): {accounts:,} account.",
        "Register {register} ({file}): {accounts:,} accounts.",
        data["accounts"],
    ).format_map(data)
    yield _("It is declared complete.") if data["complete"] else _("It is not declared complete.")


def describe_repeat(facts: Mapping[str, Any]) -> str:
    """Say which cheques repeat which others, and list the repeats that are not certain.

    The `twin_` facts locate the other scans. `twin_batch` is None if they are in the same batch.

    >>> describe_repeat(dict(first=1, last=40, twin_batch=3, twin_first=261, twin_last=300))
    'Cheques 1 to 40 repeat 261 to 300 of batch 3.'
    """
    if facts["twin_batch"] is None:
        sentence = _("Cheques {first} to {last} repeat {twin_first} to {twin_last} of this batch.")
    elif facts["first"] == facts["last"]:
        sentence = _("Cheque {first} repeats {twin_first} of batch {twin_batch}.")
    else:
        sentence = _(
            "Cheques {first} to {last} repeat {twin_first} to {twin_last} of batch {twin_batch}."
        )
    if uncertain := facts.get("doubts"):
        caveat = _("Not certain: no. {numbers}.").format(numbers=_shortened_list(uncertain))
        sentence = sentences([sentence, caveat])
    return sentence.format_map(facts)


def _shortened_list(positions: list[int]) -> str:
    text = listed(positions[:_MOST_POSITIONS_LISTED])
    if len(positions) > _MOST_POSITIONS_LISTED:
        text += " …"
    return text
