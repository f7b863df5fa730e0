"""The staff."""

from typing import Any

from django.contrib import admin
from django.db.models import Model, Q
from django.http import HttpRequest, HttpResponse

from scans.admin.base import DeskAdmin, person_of
from scans.forms.accounts import PersonForm
from scans.models import Person, Right, Step
from scans.views.common import tell_of_merge
from scans.workflow import staff
from scans.workflow.errors import Refused
from scans.workflow.trail import record_refusal


@admin.register(Person)
class PersonAdmin(DeskAdmin):
    form = PersonForm
    list_display = ["username", "role", "is_active", "last_login"]
    list_filter = ["role", "is_active"]

    def tests(self, phrase: str) -> list[Q]:
        return [Q(username__icontains=phrase)]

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
        if obj is None:
            return ["username", "role", "new_password"]
        password = ["new_password"] if staff.may_change(person_of(request), obj) else []
        return ["username", "role", "is_active", *password, "shown"]

    def get_readonly_fields(self, request: HttpRequest, obj: Person | None = None) -> list[str]:
        if obj is None:
            return []
        # A name is never changed, because the trail is read by it.
        if staff.may_change(person_of(request), obj):
            return ["username"]
        return ["username", "role", "is_active"]

    def save_model(self, request: HttpRequest, obj: Person, form: PersonForm, change: bool) -> None:
        actor, password = person_of(request), form.cleaned_data["new_password"]
        if not change:
            obj.pk = staff.add_person(
                actor, username=obj.username, role=obj.role, password=password
            ).pk
            return
        merged = staff.change_person(
            actor,
            person=obj,
            role=obj.role,
            is_active=obj.is_active,
            shown=form.cleaned_data["shown"],
        )
        tell_of_merge(request, merged.kept)
        if password:
            staff.reset_password(actor, person=obj, password=password)
