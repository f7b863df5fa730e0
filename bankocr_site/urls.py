from django.contrib import admin
from django.urls import include, path

from scans.views import accounts, errors, sign_in

urlpatterns = [
    # The desk's own pages stand in for admin's, so that both have the same guards.
    path("admin/login/", sign_in.sign_in_to_admin),
    path("admin/password_change/", accounts.show),
    path("admin/", admin.site.urls),
    path("", include("scans.urls")),
]

handler400 = errors.bad_request
handler403 = errors.permission_denied
handler404 = errors.not_found
handler500 = errors.server_error
