from django.urls import path

from scans.restoring import views

urlpatterns = [
    path("sent/restored/", views.show_or_settle, name="restored"),
    path("sent/restored/files/", views.give_files, name="give_bank_files"),
    path("sent/restored/files/<int:file_id>/lacking/", views.say_not_received, name="bank_lacks"),
    path("sent/restored/keep-back/", views.keep_back, name="keep_back"),
    path("batches/<int:pk>/vouch/", views.vouch, name="vouch"),
]
