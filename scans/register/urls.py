from django.urls import path

from scans.register import views

urlpatterns = [
    path("settings/register/", views.show, name="register"),
    path("settings/register/read/", views.preview, name="register_preview"),
    path("settings/register/confirm/", views.confirm, name="confirm_register"),
    path("settings/register/drop/", views.drop, name="drop_register"),
]
