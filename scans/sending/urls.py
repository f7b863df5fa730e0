"""The addresses of downloads, of what was sent, and of rejections."""

from django.urls import include, path

from scans.sending.views import rejected, rejection_lists, reports

batch_patterns = [
    path("send/", reports.send_due, name="send"),
    path("report.txt", reports.send_file, name="report"),
    path("versions/<int:version>/report.txt", reports.send_file, name="report"),
    path(
        "versions/<int:version>/changes.csv", reports.send_file, {"changes": True}, name="changes"
    ),
    path("sendings/<int:sending_id>/hand-on/", reports.hand_on, name="hand_on"),
    path(
        "sendings/<int:sending_id>/not-received/", reports.say_not_received, name="say_not_received"
    ),
    path("sendings/<int:sending_id>/settle/", reports.settle_receipt, name="settle_receipt"),
    path("entries/<int:position>/rejected/", rejected.reject, name="reject"),
    path("entries/<int:position>/returned/", rejected.return_to_customer, name="return"),
    path("entries/<int:position>/not-rejected/", rejected.withdraw, name="withdraw_rejection"),
]
urlpatterns = [
    path("rejections/", rejection_lists.read, name="rejections"),
    path("rejections/columns/", rejection_lists.read_again, name="rejection_columns"),
    path("rejections/record/", rejection_lists.record, name="record_rejections"),
    path("rejections/lists/<slug:key>/", rejection_lists.show, name="rejection_list"),
    path("rejections/lists/<slug:key>/withdraw/", rejection_lists.withdraw, name="withdraw_list"),
    path("reports.zip", reports.send_unsent, name="unsent"),
    path("sent/", reports.show, name="sent"),
    path("sent/live/", reports.poll, name="sent_live"),
    path("sent/new-folder/", reports.renew_folder, name="renew_folder"),
    path("sent/<int:zip_id>.zip", reports.send_zip_again, name="zip"),
    path("batches/<int:pk>/", include(batch_patterns)),
]
