from django.urls import path

from scans.repeats import views

urlpatterns = [path("batches/<int:pk>/repeats/<int:repeat_id>/", views.repeat_page, name="repeat")]
