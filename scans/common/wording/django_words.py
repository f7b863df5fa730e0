"""Django's own strings whose Chinese translation is missing, wrong or unlike the desk's.

Naming the strings here puts them in the desk's catalogue, which overrides Django's catalogue.
"""

from django.utils.translation import gettext_noop

gettext_noop(":")
gettext_noop("View %s")
gettext_noop("Select %s to view")
gettext_noop(" By %(filter_title)s ")
gettext_noop(
    "Enter a valid username. This value may contain only letters, "
    "numbers, and @/./+/-/_ characters."
)
