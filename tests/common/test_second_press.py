"""What the server does with a form that is sent twice. The browser's tests walk over every form."""

import threading

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from pytest_django.asserts import assertContains

from bankocr_site import presses
from scans.approval import amendments
from scans.models import Action, Batch, Event, Press, Sending
from scans.review import in_bulk
from tests.cast import hire
from tests.drawing import CLEAN, scanned
from tests.real_desk import PASSWORD

KEY = {"press": "a key"}


def test_a_second_press_gets_the_same_answer_and_message_once(as_, approver, approved):
    amendments.amend(approver, batch=approved, reason="A query.")
    client, path = as_(approver), f"/batches/{approved.pk}/withdraw/"
    client.post(path, KEY)
    for _ in range(2):
        assertContains(client.post(path, KEY, follow=True), "amendment is withdrawn", count=1)
    assert not Event.objects.filter(action=Action.REFUSED).exists()
    assert client.post(path, {"press": "another key"}).status_code == 409


def test_a_refused_press_can_be_tried_again(as_, approver, approved):
    client, path = as_(approver), f"/batches/{approved.pk}/withdraw/"
    assert client.post(path, KEY).status_code == 409
    amendments.amend(approver, batch=approved, reason="A query.")
    assert client.post(path, KEY).status_code == 302


def test_a_second_press_gets_the_same_zip(as_, reviewer, approved):
    client = as_(reviewer)
    first, second = (client.post("/reports.zip", KEY, follow=True) for _ in range(2))
    assert (second.content, Sending.objects.count()) == (first.content, 1)


def test_another_file_of_the_same_name_and_size_is_another_press(as_, reviewer):
    for content in scanned(CLEAN), scanned("457508000"):
        as_(reviewer).post("/", KEY | {"files": SimpleUploadedFile("scan.txt", content)})
    assert Batch.objects.count() == 2


@pytest.mark.parametrize(
    ("password", "action"), [("a guess", Action.SIGN_IN_FAILED), (PASSWORD, Action.SIGNED_IN)]
)
def test_signing_in_counts_once_though_the_first_answer_is_dropped(reviewer, password, action):
    for client in Client(), Client():
        client.post("/login/", KEY | {"username": "reviewer", "password": password})
    assert list(Event.objects.values_list("action", flat=True)) == [action]
    assert (client.get("/").status_code == 200) == (password == PASSWORD)
    assert password not in str(list(Press.objects.values()))


def test_an_id_number_is_in_no_stored_answer(as_, reviewer):
    as_(reviewer).post("/check/", KEY | {"text": "53010219200508011X"})
    assert not Press.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_a_second_press_waits_for_the_first(as_, reviewer, batch, monkeypatch):
    client, answers, waiting = as_(hire("other", "reviewer")), [], threading.Event()

    def press():
        answers.append(
            client.post(f"/batches/{batch.pk}/leave-the-rest/", KEY | {"reason": "Late"})
        )
        connection.close()

    def slowly(*arguments, leave=in_bulk.leave_the_rest, **options):
        second.start()
        assert waiting.wait(30)
        return leave(*arguments, **options)

    second = threading.Thread(target=press)
    monkeypatch.setattr(in_bulk, "leave_the_rest", slowly)
    monkeypatch.setattr(presses, "sleep", lambda seconds: waiting.set())
    press()
    second.join()
    assert [answer.status_code for answer in answers] == [302, 302]
    assert batch.events.filter(action=Action.LEFT_THE_REST).count() == 1
