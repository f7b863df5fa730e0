from django.contrib import admin
from django.urls import include, path

from bankocr_site import health
from scans.common import error_pages
from scans.staff.views import accounts, sign_in

urlpatterns = [
    path("", include("scans.overview.urls")),
    path("", include("scans.days.urls")),
    path("", include("scans.open_items.urls")),
    path("", include("scans.intake.urls")),
    path("", include("scans.repeats.urls")),
    path("", include("scans.review.urls")),
    path("", include("scans.approval.urls")),
    path("", include("scans.sending.urls")),
    path("", include("scans.restoring.urls")),
    path("", include("scans.audit.urls")),
    path("", include("scans.register.urls")),
    path("", include("scans.setup.urls")),
    path("", include("scans.staff.urls")),
    path("healthz", health.check, name="health"),
    # The desk's own pages stand in for admin's, so that both have the same guards.
    path("admin/login/", sign_in.sign_in_to_admin, name="sign_in_to_admin"),
    path("admin/password_change/", accounts.show),
    path("admin/", admin.site.urls),
]

handler400 = error_pages.bad_request
handler403 = error_pages.permission_denied
handler404 = error_pages.not_found
handler500 = error_pages.server_error
