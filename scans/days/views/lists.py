"""The two CSV files of some days."""

from datetime import date

from django.http import HttpResponse
from django.utils import timezone

from scans.common.views import CSV, DeskRequest, allow, attachment, valid
from scans.days import batch_list
from scans.days.forms import DaysForm
from scans.days.views.today import chosen_days
from scans.models import Right


@allow(GET=Right.READ)
def send_batches(request: DeskRequest) -> HttpResponse:
    days = chosen_days(valid(DaysForm(request.GET)))
    content = batch_list.download(request.user, days=days)
    return attachment(_file_name("batches", days.first, days.last), content, CSV)


@allow(GET=Right.READ)
def send_sent_files(request: DeskRequest) -> HttpResponse:
    first, last = valid(DaysForm(request.GET)).days(timezone.localdate())
    content = batch_list.download_sent(request.user, first=first, last=last)
    return attachment(_file_name("sent", first, last), content, CSV)


def _file_name(what: str, first: date, last: date) -> str:
    return f"{what}-{first}.csv" if first == last else f"{what}-{first}-to-{last}.csv"
