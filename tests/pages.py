"""Pages and forms as a browser would read and send them, through Django's client."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from bs4 import BeautifulSoup
from django.test import Client


def parsed(response):
    return BeautifulSoup(response.text, "html.parser")


def label_of(button):
    asides = ("kbd", "small")
    return " ".join("".join(t for t in button.strings if t.parent.name not in asides).split())


@dataclass
class Press:
    """A form as it stood on its page, with one of its buttons pressed."""

    client: Client
    page: str
    button: str
    action: str
    data: dict

    def send(self, htmx=False, follow=False, **typed):
        for value in (data := self.data | typed).values():
            if hasattr(value, "seek"):
                value.seek(0)
        headers = {"Referer": f"http://testserver{self.page}"}
        headers |= {"HX-Request": "true"} if htmx else {}
        data = {name: value for name, value in data.items() if value is not False}
        return self.client.post(self.action, data, headers=headers, follow=follow)


def presses_on(client, path):
    """One for each button that posts a form."""
    return presses_in(client, path, client.get(path, follow=True))


def presses_in(client, path, response):
    page = parsed(response)
    for button in page.select("button:not([type=button], [hidden], template *)"):
        form = (
            page.find(id=button["form"]) if "form" in button.attrs else button.find_parent("form")
        )
        if form and form.get("method") == "post":
            action = button.get("formaction") or form.get("action") or urlsplit(path).path
            own = {button["name"]: button["value"]} if "name" in button.attrs else {}
            yield Press(client, path, label_of(button), action, _values_in(form) | own)


def form_with(client, path, button):
    return next(press for press in presses_on(client, path) if press.button == button)


def form_in(response, button):
    """A form of the page that answered another form."""
    presses = presses_in(response.client, response.request["PATH_INFO"], response)
    return next(press for press in presses if press.button == button)


def press(client, path, button, **typed):
    """Open the page, fill in fields by their names, and press. `False` unticks."""
    return form_with(client, path, button).send(**typed)


def _values_in(form):
    values = {}
    for field in form.select("input[name]:not([type=file]), select, textarea"):
        if field.name == "select":
            field = (field.select_one("[selected]") or field.option).attrs | {"name": field["name"]}
        elif field.get("type") in ("checkbox", "radio"):
            if "checked" not in field.attrs:
                continue
            field = {"value": "on"} | field.attrs
        values.setdefault(field["name"], []).append(field.get("value", ""))
    return values
