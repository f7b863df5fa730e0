"""Django's admin, set up as a read-only view of the records, with downloads of reports."""

from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from scans.admin import records

__all__ = ["records"]  # Importing `records` registers the models with admin.

admin.site.site_title = "bankocr"
admin.site.index_title = _("Records")
admin.site.enable_nav_sidebar = False
admin.site.disable_action("delete_selected")
admin.site.unregister(auth_admin.Group)  # type: ignore[attr-defined]  # Roles replace groups.

# Django's Chinese translation lacks these headings of admin's index page, so bankocr supplies them.
gettext_noop("Model name")
gettext_noop("Add link")
gettext_noop("Change or view list link")
