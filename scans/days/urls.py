from django.urls import path

from scans.days.views import closing, lists, today

urlpatterns = [
    path("today/", today.show, name="today"),
    path("today/live/", today.poll, name="today_live"),
    path("today/close/", closing.close, name="close_day"),
    path("today/reopen/", closing.reopen, name="reopen_day"),
    path("today/sheets/<int:closing_id>/", closing.show_sheet, name="sheet"),
    path("today.csv", lists.download_batches, name="today_csv"),
    path("sent.csv", lists.download_sent_files, name="sent_csv"),
]
