from django.urls import path

from scans.approval import views

urlpatterns = [
    path("approve/", views.approve_together, name="approve_together"),
    path("batches/<int:pk>/details/", views.change_details, name="details"),
    path("batches/<int:pk>/approve/", views.approve, name="approve"),
    path("batches/<int:pk>/approve/live/", views.poll, name="approve_live"),
    path("batches/<int:pk>/void/", views.void, name="void"),
    path("batches/<int:pk>/amend/", views.amend, name="amend"),
    path("batches/<int:pk>/withdraw/", views.withdraw_amendment, name="withdraw"),
]
