"""CSV downloads that list the batches, or the sent files, of a range of days."""

from datetime import date

from django.http import StreamingHttpResponse
from django.utils import timezone

from scans.common.forms import DaysForm
from scans.common.views import DeskRequest, allow, streamed_csv, valid
from scans.days import batch_list
from scans.days.views.today import chosen_days
from scans.models import Right


@allow(GET=Right.READ)
def download_batches(request: DeskRequest) -> StreamingHttpResponse:
    days = chosen_days(valid(DaysForm(request.GET)))
    lines = batch_list.download(request.user, days=days)
    name = _file_name("batches", days.first, days.last)
    return streamed_csv(name, lines)


@allow(GET=Right.READ)
def download_sent_files(request: DeskRequest) -> StreamingHttpResponse:
    first, last = valid(DaysForm(request.GET)).days(timezone.localdate())
    lines = batch_list.download_sent(request.user, first=first, last=last)
    name = _file_name("sent", first, last)
    return streamed_csv(name, lines)


def _file_name(prefix: str, first: date, last: date) -> str:
    if first == last:
        return f"{prefix}-{first}.csv"
    return f"{prefix}-{first}-to-{last}.csv"
