"""Scanners: a new name makes one, and an administrator renames, retires and merges them."""

import re
from collections.abc import Collection, Iterable
from pathlib import PurePath

from django.db.models import Q

from scans.common import chain, trail
from scans.common.errors import BadInput, Refused
from scans.common.permissions import attempt
from scans.common.revisions import Revision, carried_out, check_revision
from scans.lib.digits import count_digits
from scans.lib.text import folded
from scans.models import Action, Person, Right, Scanner, ScannerName, Step
from scans.models.scanners import key_of, tidy_name
from scans.setup.expected import hand_over, lock_for_a_change


def find_or_add(name: str) -> Scanner | None:
    """The scanner that a person means by this name, if they gave one. The desk's lock is held."""
    if not (name := tidy_name(name)):
        return None
    scanner: Scanner | None = Scanner.objects.named(name)
    if scanner is None:
        scanner = Scanner.objects.create(name=name)
        scanner.names.create(key=key_of(name), name=name)
    return scanner


def present_name(name: str) -> str:
    """What the scanner that has or had this name is called now."""
    scanner = Scanner.objects.named(name)
    return scanner.name if scanner else tidy_name(name)


def named_in(file_name: str) -> str:
    """The name of the one scanner in use whose name, or old name, this file's name holds."""
    words = _words_of(PurePath(file_name).stem)
    names = ScannerName.objects.filter(scanner__is_retired=False).select_related("scanner")
    found = {_words_of(each.name): each.scanner for each in names if _can_be_told(each.name)}
    found = {name: scanner for name, scanner in found.items() if name in words}
    # A file of "North Gate" holds the name "North" too.
    longest = {
        scanner
        for name, scanner in found.items()
        if not any(name != other and name in other for other in found)
    }
    return longest.pop().name if len(longest) == 1 else ""


def _words_of(name: str) -> str:
    """Each stands between spaces, so that "East" is not in "Northeast", nor "1" in "12".

    >>> _words_of("Branch12_东门")
    ' branch 12 东 门 '
    """
    words = re.findall(r"\d+|[\u3400-\u9fff]|[^\W\d_\u3400-\u9fff]+", folded(name))
    return f" {' '.join(words)} "


def _can_be_told(name: str) -> bool:
    """A name such as "01" is in many a date."""
    return any(map(str.isalpha, name)) or count_digits(name) > 2


def names_expected() -> list[str]:
    return sorted(scanner.name for scanner in Scanner.objects.expected())


def save_list(
    actor: Person,
    *,
    expected: Iterable[Scanner],
    names: Collection[str] = (),
    revision: Revision = None,
) -> list[str]:
    """Expect a file from these scanners, and from those with these names. Return the new names."""
    with attempt(actor, Step.EDIT_SCANNERS, Right.MANAGE), chain.atomic():
        lock_for_a_change()
        before = {"expected": names_expected()}
        added = [name for name in names if _add_if_new(actor, name)]
        named = Scanner.objects.filter(names__key__in=[key_of(name) for name in names])
        if retired := named.filter(is_retired=True).first():
            raise Refused("scanner_retired", scanner=retired.name)
        wanted = [scanner.pk for scanner in (*expected, *named)]
        Scanner.objects.in_use().update(is_expected=Q(pk__in=wanted))
        if changes := trail.changes(before, {"expected": names_expected()}):
            check_revision(revision, **before)
            trail.record(actor, Action.RULES_CHANGED, data=changes)
        return added


def _add_if_new(actor: Person, name: str) -> bool:
    if Scanner.objects.named(name):
        return False
    find_or_add(name)
    trail.record(actor, Action.SCANNER_ADDED, data={"scanner": tidy_name(name)})
    return True


def change(
    actor: Person, *, scanner: Scanner, name: str, is_retired: bool, revision: Revision = None
) -> None:
    """Rename or retire a scanner. Its old name goes on meaning it."""
    with attempt(actor, Step.EDIT_SCANNERS, Right.MANAGE), chain.atomic():
        lock_for_a_change()
        scanner = find(scanner.pk)
        before = {"name": scanner.name, "retired": scanner.is_retired}
        if changes := trail.changes(before, {"name": tidy_name(name), "retired": is_retired}):
            check_revision(revision, **before)
            data = {"scanner": scanner.name, "changes": changes}
            scanner.name = _free_name(name, scanner)
            scanner.is_retired = is_retired
            scanner.save()
            scanner.names.update_or_create(
                key=key_of(scanner.name), defaults={"name": scanner.name}
            )
            trail.record(actor, Action.SCANNER_CHANGED, data=data)


def merge_into(actor: Person, *, scanner: Scanner, into: Scanner, revision: Revision = None) -> str:
    """Give another scanner this one's batches and names, and return the name that it had."""
    with attempt(actor, Step.EDIT_SCANNERS, Right.MANAGE), chain.atomic():
        desk = lock_for_a_change()
        asked = {"data__id": scanner.pk, "data__into": into.name}
        if done := carried_out(revision, actor, Action.SCANNERS_MERGED, **asked):
            return str(done.data["scanner"])
        scanner, into = find(scanner.pk), find(into.pk)
        check_revision(revision, name=scanner.name)
        if scanner == into:
            raise BadInput("merge_with_itself")
        hand_over(desk, scanner, into)
        moved = scanner.batches.update(scanner=into)
        ScannerName.objects.filter(scanner=scanner).update(scanner=into)
        into.is_expected |= scanner.is_expected and not scanner.is_retired
        into.is_retired &= scanner.is_retired
        into.save()
        data = {"id": scanner.pk, "scanner": scanner.name, "into": into.name, "batches": moved}
        scanner.delete()
        trail.record(actor, Action.SCANNERS_MERGED, data=data)
        return scanner.name


def find(pk: int) -> Scanner:
    now: Scanner | None = Scanner.objects.filter(pk=pk).first()
    if now is None:
        raise Refused("scanner_merged")
    return now


def _free_name(name: str, owner: Scanner | None = None) -> str:
    if not (name := tidy_name(name)):
        raise BadInput("no_scanner_name")
    if (other := Scanner.objects.named(name)) and other != owner:
        raise Refused("scanner_name_taken", name=name, scanner=other.name)
    return name
