"""The staff."""

from typing import Any

from django.contrib import admin
from django.db.models import Model, Q
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from scans.admin.base import DeskAdmin, person_of
from scans.common.errors import Refused
from scans.common.trail import record_refusal
from scans.common.views import tell_of_merge
from scans.models import Desk, Method, Person, Right, Step
from scans.staff import people, second_factor, sign_on
from scans.staff.forms.people import PersonForm


@admin.register(Person)
class PersonAdmin(DeskAdmin):
    form = PersonForm
    list_display = ["username", "full_name", "role", "is_active", "signs_in_with", "last_login"]
    list_filter = ["role", "is_active"]

    def tests(self, phrase: str) -> list[Q]:
        return [Q(username__icontains=phrase), Q(full_name__icontains=phrase)]

    @admin.display(description=_("signs in with"))
    def signs_in_with(self, person: Person) -> str:
        methods = []
        if sign_on.identity_of(person):
            methods.append(Method.SIGN_ON)
        if person.has_usable_password() and not Desk.current().passwords_off:
            methods.append(Method.APP if second_factor.id_for(person) else Method.PASSWORD)
        return " · ".join(str(method.label) for method in methods)

    def changeform_view(self, request: HttpRequest, *args: Any, **options: Any) -> HttpResponse:
        try:
            return super().changeform_view(request, *args, **options)
        except Refused as refusal:
            # Admin's own transaction has rolled back the workflow's record of the refusal.
            record_refusal(person_of(request), Step.EDIT_STAFF, refusal)
            raise

    def has_add_permission(self, request: HttpRequest) -> bool:
        return person_of(request).may(Right.MANAGE)

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return person_of(request).may(Right.MANAGE)

    def get_fields(self, request: HttpRequest, obj: Person | None = None) -> list[Any]:
        password = [] if Desk.current().passwords_off else ["new_password", "new_password_again"]
        if obj is None:
            return ["username", "full_name", "role", *password]
        fields = ["username", "full_name", "role", "is_active", "signs_in_with"]
        if people.may_change(person_of(request), obj):
            fields += password
            fields += ["reset_second_factor"] if second_factor.id_for(obj) else []
            fields += ["unlink"] if sign_on.identity_of(obj) else []
        return [*fields, "shown"]

    def get_readonly_fields(self, request: HttpRequest, obj: Person | None = None) -> list[str]:
        if obj is None:
            return []
        # A username is never changed, because the trail is read by it.
        if people.may_change(person_of(request), obj):
            return ["username", "signs_in_with"]
        return ["username", "signs_in_with", "role", "is_active"]

    def save_model(self, request: HttpRequest, obj: Person, form: PersonForm, change: bool) -> None:
        actor, data = person_of(request), form.cleaned_data
        password, shown = data["new_password"] or None, data["shown"]
        if not change:
            obj.pk = people.add_person(
                actor, username=obj.username, password=password, **form.wanted
            ).pk
            return
        merged = people.change_person(actor, person=obj, shown=shown, **form.wanted)
        tell_of_merge(request, merged.kept)
        if password:
            people.reset_password(actor, person=obj, password=password)
        if data["reset_second_factor"]:
            second_factor.reset(actor, person=obj, shown=shown)
        if data["unlink"]:
            sign_on.unlink(actor, person=obj, shown=shown)
