from django.urls import include, path

from scans.sending import views

of_a_batch = [
    path("report.txt", views.send_report, name="report"),
    path("versions/<int:version>/report.txt", views.send_report, name="report"),
    path("versions/<int:version>/changes.csv", views.send_changes, name="changes"),
    path("sendings/<int:sending_id>/doubt/", views.doubt_receipt, name="doubt_receipt"),
    path("sendings/<int:sending_id>/settle/", views.settle_doubt, name="settle_doubt"),
]
urlpatterns = [
    path("reports.zip", views.send_unsent, name="unsent"),
    path("sent/", views.show, name="sent"),
    path("sent/<int:zip_id>.zip", views.send_zip_again, name="zip"),
    path("batches/<int:pk>/", include(of_a_batch)),
]
