from django.http import HttpResponse
from django.shortcuts import render

from scans.forms.lookups import SearchForm
from scans.lib.paging import paginate
from scans.models import Entry, Report, Right
from scans.views.common import DeskRequest, allow

PAGE = 25


@allow(GET=Right.READ)
def search(request: DeskRequest) -> HttpResponse:
    form = SearchForm(request.GET)
    context: dict[str, object] = {"form": form}
    if form.is_valid() and (pattern := form.cleaned_data["q"]):
        hits = Entry.objects.imported().with_number(pattern).with_people().select_related("batch")
        page = paginate(hits, "-pk", request.GET, PAGE)
        reports = Report.objects.filter(batch__in={entry.batch_id for entry in page.rows})
        latest = {
            report.batch_id: report
            for report in reports.without_content().select_related("approver").order_by("version")
        }
        rows = [(entry, latest.get(entry.batch_id)) for entry in page.rows]
        context |= {"pattern": pattern, "page": page, "rows": rows}
    return render(request, "search/page.html", context)
