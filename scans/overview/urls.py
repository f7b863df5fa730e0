from django.urls import path

from scans.overview.views import accuracy, batch, check, cheques, home, scanners, search, today

urlpatterns = [
    path("", home.show, name="home"),
    path("live/", home.poll, name="home_live"),
    path("batches/<int:pk>/", batch.show, name="batch"),
    path("batches/<int:pk>/live/", batch.poll, name="batch_live"),
    path("batches/<int:pk>/draft/", batch.show_draft, name="draft"),
    path("today/", today.show, name="today"),
    path("today/live/", today.poll, name="today_live"),
    path("today.csv", today.send_csv, name="today_csv"),
    path("sent.csv", today.send_sent_csv, name="sent_csv"),
    path("cheques/", cheques.show, name="cheques"),
    path("unresolved/", cheques.show_unresolved, name="unresolved"),
    path("search/", search.search, name="search"),
    path("check/", check.check, name="check"),
    path("scanners/", scanners.show, name="scanners"),
    path("accuracy/", accuracy.show, name="accuracy"),
]
