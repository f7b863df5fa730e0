from django.urls import path

from scans.overview.views import accuracy, batch, check, cheques, home, search

urlpatterns = [
    path("", home.show, name="home"),
    path("live/", home.poll, name="home_live"),
    path("batches/<int:pk>/", batch.show, name="batch"),
    path("batches/<int:pk>/live/", batch.poll, name="batch_live"),
    path("batches/<int:pk>/draft/", batch.show_draft, name="draft"),
    path("cheques/", cheques.show, name="cheques"),
    path("unresolved/", cheques.show_unresolved, name="unresolved"),
    path("search/", search.search, name="search"),
    path("check/", check.check, name="check"),
    path("accuracy/", accuracy.show, name="accuracy"),
]
