from django.urls import path

from scans.audit import views

urlpatterns = [
    path("audit/", views.show, name="audit"),
    path("audit/seal/", views.check_seal, name="seal"),
    path("audit.csv", views.send_csv, name="audit_csv"),
    path("audit.xlsx", views.send_workbook, name="audit_workbook"),
    path("batches/<int:pk>/hold/", views.hold, name="hold"),
    path("batches/<int:pk>/end-hold/", views.end_hold, name="end_hold"),
    path("batches/<int:pk>/evidence.zip", views.send_evidence, name="evidence"),
    path(
        "batches/<int:pk>/versions/<int:version>/evidence.zip", views.send_evidence, name="evidence"
    ),
]
