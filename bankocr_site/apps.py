from django.apps import AppConfig
from django.core import checks

from bankocr_site.checks import check_names


class SiteConfig(AppConfig):
    name = "bankocr_site"

    def ready(self) -> None:
        checks.register(check_names)
