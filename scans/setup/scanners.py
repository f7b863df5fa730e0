"""Adding a scanner when a new name is given, and renaming, retiring and merging scanners."""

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
from scans.setup.expected import lock_for_a_change, merge_expected_files

_WORD = re.compile(
    r"\d+"  # A run of digits,
    r"|[\u3400-\u9fff]"  # one Chinese character,
    r"|[^\W\d_\u3400-\u9fff]+"  # or a run of other letters.
)


def find_or_add(name: str) -> Scanner | None:
    """Return the scanner that has or had this name, or else a new one. An empty name gives None.

    The caller holds the desk's lock.
    """
    name = tidy_name(name)
    if not name:
        return None
    scanner: Scanner | None = Scanner.objects.named(name)
    if scanner is None:
        scanner = Scanner.objects.create(name=name)
        scanner.names.create(key=key_of(name), name=name)
    return scanner


def present_name(name: str) -> str:
    """Return the present name of the scanner that has or had this name."""
    scanner = Scanner.objects.named(name)
    return scanner.name if scanner else tidy_name(name)


def name_in_file_name(file_name: str) -> str:
    """Return the name of the one scanner that a file's name mentions.

    Return "" if the file's name mentions no scanner, or several. A scanner's old names count too.
    Retired scanners are ignored.
    """
    file_words = _words_of(PurePath(file_name).stem)
    known_names = ScannerName.objects.filter(scanner__is_retired=False).select_related("scanner")
    scanner_by_words = {
        _words_of(known.name): known.scanner for known in known_names if _is_distinctive(known.name)
    }
    mentioned = [words for words in scanner_by_words if words in file_words]
    # A file name with "North Gate" also mentions "North". Only the longer name is meant.
    meant = {
        scanner_by_words[words] for words in mentioned if not _is_part_of_another(words, mentioned)
    }
    return meant.pop().name if len(meant) == 1 else ""


def _is_part_of_another(name: str, names: list[str]) -> bool:
    return any(name != other and name in other for other in names)


def _words_of(name: str) -> str:
    """Return the name's words as one string, with a space on both sides of each word.

    The spaces make `in` match only whole words: "East" is not in "Northeast", nor "1" in "12".

    >>> _words_of("Branch12_东门")
    ' branch 12 东 门 '
    """
    words = _WORD.findall(folded(name))
    return f" {' '.join(words)} "


def _is_distinctive(name: str) -> bool:
    """Whether the name is worth looking for in a file's name. "01" would match many dates."""
    has_a_letter = any(map(str.isalpha, name))
    return has_a_letter or count_digits(name) > 2


def names_expected() -> list[str]:
    return sorted(scanner.name for scanner in Scanner.objects.expected())


def save_list(
    actor: Person,
    *,
    expected: Iterable[Scanner],
    names: Collection[str] = (),
    revision: Revision = None,
) -> list[str]:
    """Expect a file only from the scanners in `expected` and the scanners named in `names`.

    Add a scanner for each unknown name, and return the names that were added.
    """
    with attempt(actor, Step.EDIT_SCANNERS, Right.MANAGE), chain.atomic():
        lock_for_a_change()
        before = {"expected": names_expected()}
        added = []
        for name in names:
            if not Scanner.objects.named(name):
                find_or_add(name)
                trail.record(actor, Action.SCANNER_ADDED, data={"scanner": tidy_name(name)})
                added.append(name)

        named = Scanner.objects.filter(names__key__in=[key_of(name) for name in names])
        if retired := named.filter(is_retired=True).first():
            raise Refused("scanner_retired", scanner=retired.name)
        expected_ids = [scanner.pk for scanner in (*expected, *named)]
        Scanner.objects.in_use().update(is_expected=Q(pk__in=expected_ids))
        if changes := trail.changes(before, {"expected": names_expected()}):
            check_revision(revision, **before)
            trail.record(actor, Action.RULES_CHANGED, data=changes)
        return added


def change(
    actor: Person, *, scanner: Scanner, name: str, is_retired: bool, revision: Revision = None
) -> None:
    """Rename or retire a scanner. Its old name goes on working."""
    with attempt(actor, Step.EDIT_SCANNERS, Right.MANAGE), chain.atomic():
        lock_for_a_change()
        scanner = find(scanner.pk)
        before = {"name": scanner.name, "retired": scanner.is_retired}
        if changes := trail.changes(before, {"name": tidy_name(name), "retired": is_retired}):
            check_revision(revision, **before)
            data = {"scanner": scanner.name, "changes": changes}
            scanner.name = _available_name(name, scanner)
            scanner.is_retired = is_retired
            scanner.save()
            scanner.names.update_or_create(
                key=key_of(scanner.name), defaults={"name": scanner.name}
            )
            trail.record(actor, Action.SCANNER_CHANGED, data=data)


def merge_into(actor: Person, *, scanner: Scanner, into: Scanner, revision: Revision = None) -> str:
    """Move the batches and names of `scanner` to `into`. Delete `scanner`, and return its name."""
    with attempt(actor, Step.EDIT_SCANNERS, Right.MANAGE), chain.atomic():
        desk = lock_for_a_change()
        earlier_merge = carried_out(
            revision, actor, Action.SCANNERS_MERGED, data__id=scanner.pk, data__into=into.name
        )
        if earlier_merge:
            return str(earlier_merge.data["scanner"])
        scanner = find(scanner.pk)
        into = find(into.pk)
        check_revision(revision, name=scanner.name)
        if scanner == into:
            raise BadInput("merge_with_itself")
        merge_expected_files(desk, scanner, into)
        moved_count = scanner.batches.update(scanner=into)
        ScannerName.objects.filter(scanner=scanner).update(scanner=into)
        if not scanner.is_retired:
            # `scanner` was in use, and `into` takes over its work.
            into.is_retired = False
            if scanner.is_expected:
                into.is_expected = True
        into.save()
        data = {
            "id": scanner.pk,
            "scanner": scanner.name,
            "into": into.name,
            "batches": moved_count,
        }
        scanner.delete()
        trail.record(actor, Action.SCANNERS_MERGED, data=data)
        return scanner.name


def find(pk: int) -> Scanner:
    """Load the scanner afresh, or refuse if it is gone. Only a merge deletes a scanner."""
    scanner: Scanner | None = Scanner.objects.filter(pk=pk).first()
    if scanner is None:
        raise Refused("scanner_merged")
    return scanner


def _available_name(name: str, owner: Scanner) -> str:
    """Return the tidied name, or refuse if it is empty or belongs to another scanner."""
    name = tidy_name(name)
    if not name:
        raise BadInput("no_scanner_name")
    holder = Scanner.objects.named(name)
    if holder and holder != owner:
        raise Refused("scanner_name_taken", name=name, scanner=holder.name)
    return name
