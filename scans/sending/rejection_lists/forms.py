"""The forms for the bank's list of rejected cheques, for its columns and for the ticks.

The list is passed from page to page in signed form fields, so nothing is stored until the
rejections are recorded.

A *part* of the list is the rows under one heading. A column's *role* is what the column holds, such
as the account number. The role *said* is the reason that the bank gave. A *group* is the rows with
the same reason, and a *tick* is the checkbox with which a person chooses a group to be recorded.
"""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.core import signing
from django.http import QueryDict
from django.utils.text import Truncator
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from scans.common.errors import BadInput
from scans.common.forms import Form, RevisionForm
from scans.decoder.text import MIB
from scans.sending.rejection_lists.cells import file_in
from scans.sending.rejection_lists.columns import Columns
from scans.sending.rejection_lists.preview import Group, Preview
from scans.sending.rejection_lists.reading import LARGEST_MIB, Part, Row
from scans.sending.rejection_lists.recording import Ticked
from scans.sending.rejection_lists.sent_lines import files_named

# In a drop-down list, a column is labelled with its name and this many of its values.
CELLS_SHOWN = 3
LONGEST_COLUMN_NAME = 24
LONGEST_CHOICE = 60


def _signed(value: object, salt: str) -> str:
    return signing.Signer(salt=salt).sign_object(value, compress=True)


def _unsigned(text: str, salt: str) -> Any:
    try:
        return signing.Signer(salt=salt).unsign_object(text)
    except signing.BadSignature:
        raise BadInput("no_revision") from None


class ListForm(Form):
    text = forms.CharField(
        label=_("Paste the rejected lines"),
        help_text=_(
            "Each row needs the account number, or else the file that was sent and the line, and "
            "what the bank said. It may have other columns, and rows of posted cheques."
        ),
        required=False,
        strip=False,  # The first row may begin with an empty cell.
        widget=forms.Textarea(
            {"rows": 7, "wrap": "off", "placeholder": "457508000, …", "data-draft": True}
        ),
    )
    file = forms.FileField(label=_("Or choose a file: CSV, text or .xlsx"), required=False)

    def clean(self) -> None:
        has_text = bool(self.cleaned_data.get("text", "").strip())
        has_file = bool(self.files.get("file"))
        has_both_or_neither = has_text == has_file
        if has_both_or_neither:
            raise forms.ValidationError(_("Either paste a list or choose a file."))

    def content(self) -> bytes:
        """Return the list's bytes.

        A file that is too large is cut one byte past the limit, so that `reading.read` refuses it.
        """
        file = self.cleaned_data["file"]
        content: bytes = file.read(LARGEST_MIB * MIB + 1) if file else b""
        return content or self.cleaned_data["text"].encode()


class ColumnsForm(Form):
    """Lets the person say which column holds what, for each part of the list.

    A part's fields are named by their role and the part's index, as in `line_0`.
    """

    rows = forms.CharField(widget=forms.HiddenInput)
    file_for_all = forms.CharField(
        label=_("The file that all rows are about, if the list does not say"),
        required=False,
        max_length=255,
        widget=forms.TextInput({"list": "sent-files", "autocomplete": "off"}),
    )
    reason_for_all = forms.CharField(
        label=_("What the bank said, if the list does not say"), required=False, max_length=200
    )

    def __init__(self, parts: list[Part], *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.parts = parts
        for index, part in enumerate(parts):
            self._add_fields(index, part)

    @classmethod
    def of(cls, preview: Preview) -> "ColumnsForm":
        """Return an unbound form that shows how the preview read the list."""
        initial: dict[str, object] = {
            "rows": _signed(preview.parts, "rows"),
            "file_for_all": preview.file_for_all,
            "reason_for_all": preview.reason_for_all,
        }
        for index, columns in enumerate(preview.columns):
            initial[f"account_{index}"] = columns.account
            initial[f"file_{index}"] = columns.file
            initial[f"line_{index}"] = columns.line
            initial[f"said_{index}"] = _choice_for(columns.said)
        return cls(preview.parts, initial=initial)

    @classmethod
    def posted(cls, data: QueryDict) -> "ColumnsForm":
        """Return a bound form, for the list that travelled in the posted data."""
        parts = []
        for heading, has_heading, rows in _unsigned(data.get("rows", ""), "rows"):
            parts.append(Part(heading, has_heading, [Row(*row) for row in rows]))
        return cls(parts, data)

    def _add_fields(self, index: int, part: Part) -> None:
        rows = part.first_rows
        choices = [("", gettext("No column"))]
        choices += [(str(column), _describe(part, rows, column)) for column in range(part.width)]
        labels = {
            "account": _("The account number"),
            "file": _("The file"),
            "line": _("The line"),
            "said": _("What the bank said"),
            "also_said": _("Together with"),
        }
        for role, label in labels.items():
            field = forms.ChoiceField(label=label, choices=choices, required=False)
            self.fields[f"{role}_{index}"] = field

        # If several columns hold what the bank said, they are offered together as one more choice.
        said_field = self[f"said_{index}"]
        said_columns = _columns_in(said_field.value() or "", part)
        if len(said_columns) > 1:
            names = " + ".join(_name_of(part, column) for column in said_columns)
            together = (_choice_for(said_columns), names)
            said_field.field.choices = [*choices, together]  # type: ignore[attr-defined]

    def choices_by_part(self) -> list[tuple[str, list[forms.BoundField]]]:
        """Return for each part the name of its first sheet, and its fields."""
        roles = ("account", "file", "line", "said", "also_said")
        by_part = []
        for index, part in enumerate(self.parts):
            fields = [self[f"{role}_{index}"] for role in roles]
            by_part.append((part.rows[0].sheet, fields))
        return by_part

    def clean_file_for_all(self) -> str:
        typed = self.cleaned_data["file_for_all"]
        if typed and not files_named([file_in(typed)]):
            raise forms.ValidationError(_("No file of that name was sent."))
        return file_in(typed)

    def columns(self) -> list[Columns]:
        """Return the columns that the person chose for each part."""
        return [self._columns_of(index, part) for index, part in enumerate(self.parts)]

    def _columns_of(self, index: int, part: Part) -> Columns:
        def all_chosen(role: str) -> list[int]:
            return _columns_in(self.cleaned_data.get(f"{role}_{index}", ""), part)

        def one_chosen(role: str) -> int | None:
            columns = all_chosen(role)
            return columns[0] if columns else None

        said = {*all_chosen("said"), *all_chosen("also_said")}
        return Columns(
            account=one_chosen("account"),
            file=one_chosen("file"),
            line=one_chosen("line"),
            said=tuple(sorted(said)),
        )


def _choice_for(columns: Iterable[int]) -> str:
    """Return the value of the choice that stands for these columns, such as "2 4"."""
    return " ".join(map(str, columns))


def _columns_in(choice: str, part: Part) -> list[int]:
    """Return the part's columns that the value of a choice stands for."""
    return [column for column in range(part.width) if str(column) in choice.split()]


def _name_of(part: Part, column: int) -> str:
    name = part.heading_of(column) or gettext("Column {number}").format(number=column + 1)
    return Truncator(name).chars(LONGEST_COLUMN_NAME)


def _describe(part: Part, rows: list[Row], column: int) -> str:
    """Return the column's name with its first few values, such as "Reason (Closed, Frozen)"."""
    cells = [row.cell(column) for row in rows if row.cell(column)]
    distinct = list(dict.fromkeys(cells))
    examples = ", ".join(distinct[:CELLS_SHOWN])
    return Truncator(f"{_name_of(part, column)} ({examples})").chars(LONGEST_CHOICE)


def tick_for(group: Group) -> str:
    """Return the value of the group's checkbox.

    The value holds the group's reason and lines, so that exactly what was shown is recorded.
    """
    lines = [(line.file.file, line.position, line.text) for line in group.lines]
    failing_rows = [match.row.number for match in group.failing]
    return _signed({"reason": group.said, "lines": lines, "failing": failing_rows}, "tick")


class TicksField(forms.Field):
    """The ticked groups, each as `tick_for` wrote it."""

    widget = forms.MultipleHiddenInput

    def to_python(self, value: list[str] | None) -> list[Any]:
        return [_unsigned(tick, "tick") for tick in value or ()]


class RecordForm(RevisionForm):
    reasons = TicksField(required=False)

    def ticked(self) -> list[Ticked]:
        return [
            Ticked(file, position, number, group["reason"])
            for group in self.cleaned_data["reasons"]
            for file, position, number in group["lines"]
        ]

    def rows_left_out(self) -> list[int]:
        """Return the numbers of the rows that have a ticked reason, but matched no cheque."""
        return sorted(row for group in self.cleaned_data["reasons"] for row in group["failing"])
