from django.urls import path

from scans.audit.views import keeping, trail

urlpatterns = [
    path("audit/", trail.show, name="audit"),
    path("audit/seal/", trail.check_seal, name="seal"),
    path("audit.csv", trail.send_csv, name="audit_csv"),
    path("audit.xlsx", trail.send_workbook, name="audit_workbook"),
    path("settings/keeping/", keeping.edit_period, name="keeping"),
    path("settings/keeping/confirm/", keeping.confirm_period, name="confirm_period"),
    path("holds/", keeping.list_holds, name="holds"),
    path("batches/<int:pk>/hold/", keeping.hold, name="hold"),
    path("batches/<int:pk>/end-hold/", keeping.end_hold, name="end_hold"),
    path("batches/<int:pk>/evidence.zip", trail.send_evidence, name="evidence"),
    path(
        "batches/<int:pk>/versions/<int:version>/evidence.zip", trail.send_evidence, name="evidence"
    ),
]
