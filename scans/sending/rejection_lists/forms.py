"""The list, its columns and the ticks. The list travels in its pages, so nothing is stored."""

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

CELLS_SHOWN = 3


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
        if bool(self.cleaned_data.get("text", "").strip()) == bool(self.files.get("file")):
            raise forms.ValidationError(_("Either paste a list or choose a file."))

    def content(self) -> bytes:
        """It has one byte too many if the file is too large."""
        file = self.cleaned_data["file"]
        content: bytes = file.read(LARGEST_MIB * MIB + 1) if file else b""
        return content or self.cleaned_data["text"].encode()


class ColumnsForm(Form):
    """It has a choice of columns for each part of the list."""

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
        for at, part in enumerate(parts):
            self._add_choices(at, part)

    @classmethod
    def of(cls, preview: Preview) -> "ColumnsForm":
        initial = {
            "rows": _signed(preview.parts, "rows"),
            "file_for_all": preview.file_for_all,
            "reason_for_all": preview.reason_for_all,
        }
        for at, columns in enumerate(preview.columns):
            for role in "account", "file", "line":
                initial[f"{role}_{at}"] = getattr(columns, role)
            initial[f"said_{at}"] = " ".join(map(str, columns.said))
        return cls(preview.parts, initial=initial)

    @classmethod
    def posted(cls, data: QueryDict) -> "ColumnsForm":
        parts = [
            Part(heading, has_heading, [Row(*row) for row in rows])
            for heading, has_heading, rows in _unsigned(data.get("rows", ""), "rows")
        ]
        return cls(parts, data)

    def _add_choices(self, at: int, part: Part) -> None:
        rows = part.first_rows
        choices = [("", gettext("No column"))]
        choices += [(str(each), _describe(part, rows, each)) for each in range(part.width)]
        labels = {
            "account": _("The account number"),
            "file": _("The file"),
            "line": _("The line"),
            "said": _("What the bank said"),
            "also_said": _("Together with"),
        }
        for role, label in labels.items():
            field = forms.ChoiceField(label=label, choices=choices, required=False)
            self.fields[f"{role}_{at}"] = field
        said = self[f"said_{at}"]
        several = _numbers_in(said.value() or "", below=part.width)
        if len(several) > 1:
            names = " + ".join(_name_of(part, each) for each in several)
            said.field.choices = [*choices, (" ".join(map(str, several)), names)]  # type: ignore[attr-defined]

    def choices_by_part(self) -> list[tuple[str, list[forms.BoundField]]]:
        """Each part's sheet, with its fields."""
        roles = ("account", "file", "line", "said", "also_said")
        return [
            (part.rows[0].sheet, [self[f"{role}_{at}"] for role in roles])
            for at, part in enumerate(self.parts)
        ]

    def clean_file_for_all(self) -> str:
        typed = self.cleaned_data["file_for_all"]
        if typed and not files_named([file_in(typed)]):
            raise forms.ValidationError(_("No file of that name was sent."))
        return file_in(typed)

    def columns(self) -> list[Columns]:
        return [self._columns_of(at, part) for at, part in enumerate(self.parts)]

    def _columns_of(self, at: int, part: Part) -> Columns:
        def chosen(role: str) -> list[int]:
            return _numbers_in(self.cleaned_data.get(f"{role}_{at}", ""), below=part.width)

        single = [next(iter(chosen(role)), None) for role in ("account", "file", "line")]
        account, file, line = single
        return Columns(account, file, line, tuple(sorted({*chosen("said"), *chosen("also_said")})))


def _numbers_in(choice: str, below: int) -> list[int]:
    return [column for column in range(below) if str(column) in choice.split()]


def _name_of(part: Part, column: int) -> str:
    name = part.heading_of(column) or gettext("Column {number}").format(number=column + 1)
    return Truncator(name).chars(24)


def _describe(part: Part, rows: list[Row], column: int) -> str:
    cells = list(dict.fromkeys(filter(None, (row.cell(column) for row in rows))))
    return Truncator(f"{_name_of(part, column)} ({', '.join(cells[:CELLS_SHOWN])})").chars(60)


def tick_for(group: Group) -> str:
    """A tick's value is all that it stands for, so exactly what was shown is recorded."""
    lines = [(line.file.file, line.position, line.text) for line in group.lines]
    failing = [match.row.number for match in group.failing]
    return _signed({"reason": group.said, "lines": lines, "failing": failing}, "tick")


class TicksField(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: list[str] | None) -> list[Any]:
        return [_unsigned(each, "tick") for each in value or ()]


class RecordForm(RevisionForm):
    reasons = TicksField(required=False)

    def ticked(self) -> list[Ticked]:
        return [
            Ticked(file, position, number, group["reason"])
            for group in self.cleaned_data["reasons"]
            for file, position, number in group["lines"]
        ]

    def rows_left_out(self) -> list[int]:
        """Those that have a ticked reason, and matched no cheque."""
        return sorted(row for group in self.cleaned_data["reasons"] for row in group["failing"])
