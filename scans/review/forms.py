"""The forms with which cheques are decided, reopened and corrected.

`deciding.decide` explains the fields `last_decision_id`, `keyed_before` and `unseen`. A `pick` is a
suggested number that the person has chosen.
"""

import re

from django import forms
from django.utils.translation import gettext_lazy as _

from scans.common.forms import (
    ByBatchField,
    Form,
    PressForm,
    ReasonForm,
    ReasonRevisionForm,
    RevisionForm,
    id_field,
    note_field,
)
from scans.lib.digits import to_half_width
from scans.models import Person
from scans.review.choices import CHOICES

MOST_CORRECTED = 200  # At most this many cheques can be named in one `SeveralForm`.


class ReopenForm(Form):
    last_decision_id = id_field()
    note = note_field(label=_("Note"))


class GiveUpForm(ReopenForm, PressForm):
    """A form for giving up on an unresolved cheque."""


class PickForm(Form):
    last_decision_id = id_field()
    pick = forms.CharField(max_length=9)


class ChequeForm(Form):
    entry = id_field(label=_("Cheque"))


class DecisionForm(ChequeForm, ReopenForm):
    # The step checks the number, not this form, so that a wrong number stays in its box.
    number = forms.CharField(label=_("Account number"), max_length=100, required=False)
    keyed_before = forms.CharField(max_length=9, required=False)
    pick = forms.CharField(max_length=9, required=False)
    unseen = forms.BooleanField(required=False)
    outcome = forms.ChoiceField(choices=[(name, name) for name in CHOICES], required=False)
    # This is the id of a colleague's decision that the person has seen and chosen to replace.
    overrule = id_field(required=False)
    # These fields hold the person's choice that was refused because of the colleague's decision.
    refused_outcome = forms.ChoiceField(choices=outcome.choices, required=False)
    refused_pick = forms.CharField(max_length=9, required=False)
    refused_unseen = forms.BooleanField(required=False)

    def clean(self) -> None:
        """When the person overrules a colleague, repeat the choice that was refused.

        If a number is keyed, only the choice "invalid" is repeated, as it goes with a number.
        """
        typed = self.cleaned_data
        if self.errors or not typed["overrule"]:
            return
        if not typed["number"]:
            typed["outcome"] = typed["refused_outcome"]
            typed["pick"] = typed["refused_pick"]
            typed["unseen"] = typed["refused_unseen"]
        elif typed["refused_outcome"] == "invalid":
            typed["outcome"] = "invalid"


class CorrectionForm(ReasonForm):
    last_decision_id = id_field()
    number = forms.CharField(label=_("Account number"), max_length=100, required=False)
    keyed_before = forms.CharField(max_length=9, required=False)
    outcome = forms.ChoiceField(choices=[(name, name) for name in CHOICES], required=False)
    is_no_repeat = forms.BooleanField(required=False)


class SeveralForm(ReasonRevisionForm):
    positions = forms.CharField(label=_("Which cheques"), max_length=2000)

    def clean_positions(self) -> set[int]:
        """Read a list of positions and ranges, such as "1, 4-6"."""
        typed = to_half_width(self.cleaned_data["positions"])
        # A range may be written with any dash, a tilde, or a Chinese word for "to".
        with_plain_dashes = re.sub(r"\s*[-–—~至到]\s*", "-", typed)
        positions: set[int] = set()
        for part in re.findall(r"[^\s,;、]+", with_plain_dashes):
            stretch = _read_stretch(part)
            if not stretch:
                raise forms.ValidationError(
                    _("“{part}” is no place in the bundle.").format(part=part)
                )
            # A huge range is cut short. One position over the limit still causes the refusal below.
            positions.update(stretch[: MOST_CORRECTED + 1])
        if not 0 < len(positions) <= MOST_CORRECTED:
            message = _("Name from 1 to {most} cheques at a time.")
            raise forms.ValidationError(message.format(most=MOST_CORRECTED))
        return positions


def _read_stretch(text: str) -> range:
    """Return the positions that "4" or "4-6" names. Any other text gives an empty range."""
    found = re.fullmatch(r"(?P<first>[0-9]{1,7})(?:-(?P<last>[0-9]{1,7}))?", text)
    if not found:
        return range(0)
    first = int(found["first"])
    last = int(found["last"]) if found["last"] else first
    return range(first, last + 1)


class StepChoiceForm(Form):
    """The event of the step that is to be undone."""

    event = id_field()


class ReviewChoiceForm(Form):
    batch = id_field(label=_("Batch"), required=False)
    cheque = id_field(label=_("Cheque"), required=False)
    after = id_field(required=False)


class FurtherForm(Form):
    """A request for the next cheques to key, which Review makes ahead of time."""

    batch = id_field(label=_("Batch"))
    after = id_field()


class PollForm(Form):
    """`batch` is the batch that the page shows. An idle page names the batch that was `wanted`."""

    batch = id_field(label=_("Batch"), required=False)
    wanted = id_field(label=_("Batch"), required=False)


class StretchForm(Form):
    """A range of positions in a bundle."""

    first = id_field(required=False)
    last = id_field(required=False)


class CountForm(RevisionForm):
    # The upper limit refuses an account number that was keyed into this box by mistake.
    counted = forms.IntegerField(label=_("Cheques counted"), min_value=0, max_value=9_999_999)


class ReleaseForm(PressForm):
    holder = forms.ModelChoiceField(Person.objects.all())


class AcceptForm(Form):
    revision = ByBatchField()


class DismissDeclinesForm(Form):
    event = id_field()
