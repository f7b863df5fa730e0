"""The staff, as an administrator sees and changes them.

A *link* is a one-time URL at which a person chooses their password. Only `unlink` is about
something else: it parts a person from their identity at the bank's single sign-on.
"""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from scans.common.forms import RevisionForm
from scans.common.permissions import why_not
from scans.common.views import DeskRequest, allow, cleaned, revision_of, valid
from scans.models import Person, Right
from scans.staff import password_links, people, second_factor, sign_in, sign_on
from scans.staff.forms.people import NewPersonForm, PersonForm


@allow(GET=Right.MANAGE)
def show(request: DeskRequest) -> HttpResponse:
    staff = Person.objects.order_by("-is_active", "username")
    rows = [(person, sign_in.methods_of(person)) for person in staff]
    links = [(person, link) for person in staff if (link := _link_for(request, person))]
    return render(request, "staff/people.html", {"rows": rows, "links": links})


@allow(GET=Right.MANAGE, POST=Right.MANAGE)
def add(request: DeskRequest) -> HttpResponse:
    if request.method == "GET":
        return render(request, "staff/new_person.html", {"form": NewPersonForm()})
    person = people.add_person(request.user, **cleaned(NewPersonForm, request.POST))
    messages.success(request, _("{person} is added.").format(person=person))
    if not person.has_usable_password():
        request.session[_session_key_for_link(person)] = password_links.token_for(person)
    return redirect("staff")


def _session_key_for_link(person: Person) -> str:
    return f"password link {person.pk}"


def _link_for(request: DeskRequest, person: Person) -> str:
    """Return the person's one-time link, if it was made in this session and still works."""
    token = request.session.get(_session_key_for_link(person))
    if not token or not password_links.is_usable(person, token):
        return ""
    return request.build_absolute_uri(password_links.path_for(person, token))


@allow(GET=Right.MANAGE, POST=Right.MANAGE)
def edit(request: DeskRequest, person_id: int) -> HttpResponse:
    person = get_object_or_404(Person, pk=person_id)
    details = people.details_of(person)
    identity = sign_on.identity_of(person)
    form = PersonForm(request.POST if request.method == "POST" else None, initial=details)
    may_manage = why_not(people.check_manage, request.user, person) is None
    if not may_manage:
        # On their own page, an administrator can change only the full name.
        del form.fields["role"]
        del form.fields["is_active"]
    elif identity:
        form.fields["role"].help_text = _("The bank's sign-on sets it at each sign-in.")
    if form.is_bound:
        people.change_person(request.user, person=person, **valid(form).cleaned_data)
        return _back_to_staff(request, _("The details of {person} are saved."), person)
    context = {
        "person": person,
        "form": form,
        "details": details,
        "methods": sign_in.methods_of(person),
        "may_use_password": why_not(people.check_use_password, person) is None,
        "factor_id": second_factor.id_for(person),
        "identity": identity,
    }
    return render(request, "staff/person.html", context)


@allow(POST=Right.MANAGE)
def make_link(request: DeskRequest, person_id: int) -> HttpResponse:
    person = get_object_or_404(Person, pk=person_id)
    token = password_links.renew(request.user, person=person, revision=revision_of(request))
    request.session[_session_key_for_link(person)] = token
    return redirect("staff")


@allow(POST=Right.MANAGE)
def reset_factor(request: DeskRequest, person_id: int) -> HttpResponse:
    person = get_object_or_404(Person, pk=person_id)
    second_factor.reset(request.user, person=person, **cleaned(RevisionForm, request.POST))
    return _back_to_staff(request, _("{person} no longer has a second factor."), person)


@allow(POST=Right.MANAGE)
def unlink(request: DeskRequest, person_id: int) -> HttpResponse:
    person = get_object_or_404(Person, pk=person_id)
    sign_on.unlink(request.user, person=person, **cleaned(RevisionForm, request.POST))
    return _back_to_staff(request, _("{person} is no longer linked to a sign-on."), person)


def _back_to_staff(request: DeskRequest, message: str, person: Person) -> HttpResponse:
    messages.success(request, message.format(person=person))
    return redirect("staff")
