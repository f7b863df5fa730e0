from django.urls import include, path

from scans.sending import views

of_a_batch = [
    path("report.txt", views.send_file, name="report"),
    path("versions/<int:version>/report.txt", views.send_file, name="report"),
    path("versions/<int:version>/changes.csv", views.send_file, {"changes": True}, name="changes"),
    path("sendings/<int:sending_id>/hand-on/", views.hand_on, name="hand_on"),
    path("sendings/<int:sending_id>/doubt/", views.doubt_receipt, name="doubt_receipt"),
    path("sendings/<int:sending_id>/settle/", views.settle_doubt, name="settle_doubt"),
]
urlpatterns = [
    path("reports.zip", views.send_unsent, name="unsent"),
    path("sent/", views.show, name="sent"),
    path("sent/live/", views.poll, name="sent_live"),
    path("sent/new-folder/", views.renew_folder, name="renew_folder"),
    path("sent/restored/", views.settle_restore, name="restored"),
    path("sent/<int:zip_id>.zip", views.send_zip_again, name="zip"),
    path("batches/<int:pk>/", include(of_a_batch)),
]
