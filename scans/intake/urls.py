from django.urls import path

from scans.intake import views

urlpatterns = [
    path("importing/", views.poll_import, name="importing"),
    path("scanner-of-file/", views.tell_scanner, name="scanner_of_file"),
    path("sample.txt", views.send_sample, name="sample"),
    path("alerts/", views.list_alerts, name="alerts"),
]
