from django.urls import include, path

from scans.approval.views import approving, count

of_a_batch = [
    path("details/", count.change_details, name="details"),
    path("count/", count.work, name="count"),
    path("count/<int:event_id>/withdraw/", count.withdraw_answer, name="withdraw_answer"),
    path("approve/", approving.approve, name="approve"),
    path("approve/live/", approving.poll, name="approve_live"),
    path("void/", approving.void, name="void"),
    path("decline/", approving.decline, name="decline"),
]
urlpatterns = [
    path("approve/", approving.approve_together, name="approve_together"),
    path("batches/<int:pk>/", include(of_a_batch)),
]
