"""Pages and forms as a browser would read and send them, through Django's client."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from bs4 import BeautifulSoup
from django.test import Client


def parsed(response):
    return BeautifulSoup(response.text, "html.parser")


def label_of(button):
    """Return a button's words, without its key or its small print."""
    parts = [part for part in button.strings if part.parent.name not in ("kbd", "small")]
    return " ".join("".join(parts).split())


@dataclass
class Press:
    """A form as it stood on its page, with one of its buttons pressed."""

    client: Client
    page: str
    button: str
    action: str
    data: dict

    def send(self, htmx=False, follow=False, **typed):
        data = {name: value for name, value in (self.data | typed).items() if value is not False}
        for value in data.values():
            if hasattr(value, "seek"):
                value.seek(0)  # The same file may be sent more than once.
        headers = {"Referer": f"http://testserver{self.page}"}
        if htmx:
            headers["HX-Request"] = "true"
        return self.client.post(self.action, data, headers=headers, follow=follow)


def presses_on(client, path):
    """Open the page, and return a `Press` for each button that posts a form."""
    return presses_in(client, path, client.get(path, follow=True))


def presses_in(client, path, response):
    page = parsed(response)
    for button in page.select("button:not([type=button], [hidden], template *)"):
        if "form" in button.attrs:
            form = page.find(id=button["form"])
        else:
            form = button.find_parent("form")
        if form and form.get("method") == "post":
            action = button.get("formaction") or form.get("action") or urlsplit(path).path
            data = _values_in(form)
            if "name" in button.attrs:
                data[button["name"]] = button["value"]
            yield Press(client, path, label_of(button), action, data)


def form_with(client, path, button):
    return next(press for press in presses_on(client, path) if press.button == button)


def form_in(response, button):
    """Return the form with this button, from a page that has already been fetched."""
    presses = presses_in(response.client, response.request["PATH_INFO"], response)
    return next(press for press in presses if press.button == button)


def press(client, path, button, **typed):
    """Open the page, fill in fields by their names, and press. `False` unticks."""
    return form_with(client, path, button).send(**typed)


def _values_in(form):
    values = {}
    for field in form.select("input[name]:not([type=file]), select, textarea"):
        value = _value_of(field)
        if value is not None:
            values.setdefault(field["name"], []).append(value)
    return values


def _value_of(field):
    """Return the field's value, or None for a box that is not ticked."""
    if field.name == "select":
        option = field.select_one("[selected]") or field.option
        return option.get("value", "")
    if field.get("type") in ("checkbox", "radio"):
        return field.get("value", "on") if "checked" in field.attrs else None
    return field.get("value", "")
