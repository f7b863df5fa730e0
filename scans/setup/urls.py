from django.urls import path

from scans.setup.views import days, overview, rules, scanners

urlpatterns = [
    path("settings/", overview.show, name="settings"),
    path("settings/rules/", rules.edit_rules, name="rules"),
    path("settings/sign-in/", rules.edit_sign_in_rules, name="rules_for_signing_in"),
    path("settings/working-day/", days.edit_working_day, name="working_day"),
    path("scanners/<int:scanner_id>/no-cheques/", days.excuse, name="no_cheques"),
    path("batches/<int:pk>/move/", days.move_batch, name="move"),
    path("settings/scanners/", scanners.edit_list, name="scanner_list"),
    path("settings/scanners/<int:scanner_id>/", scanners.edit, name="scanner_settings"),
    path("settings/scanners/<int:scanner_id>/merge/", scanners.merge, name="merge_scanner"),
]
