from django.urls import path

from scans.setup import views

urlpatterns = [
    path("settings/", views.show, name="settings"),
    path("settings/rules/", views.set_rules, name="rules"),
    path("settings/sign-in/", views.set_sign_in_rules, name="rules_for_signing_in"),
    path("settings/working-day/", views.set_working_day, name="working_day"),
    path("scanners/<int:scanner_id>/no-cheques/", views.excuse, name="no_cheques"),
    path("batches/<int:pk>/move/", views.move_batch, name="move"),
    path("settings/scanners/", views.add_scanner, name="add_scanner"),
    path("settings/scanners/<int:scanner_id>/", views.edit_scanner, name="scanner_settings"),
    path("settings/scanners/<int:scanner_id>/merge/", views.merge_scanner, name="merge_scanner"),
]
