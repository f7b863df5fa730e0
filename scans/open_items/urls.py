from django.urls import path

from scans.open_items import views

urlpatterns = [path("settings/dismiss/", views.dismiss, name="dismiss")]
