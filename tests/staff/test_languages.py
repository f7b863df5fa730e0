import io
import os
import re
from types import SimpleNamespace
from zipfile import ZipFile

import pytest
from django.contrib.sessions.models import Session
from django.core.exceptions import ImproperlyConfigured
from django.test import Client
from pytest_django.asserts import assertContains

from bankocr_site import environment
from scans.approval import details
from scans.models import Batch, Event
from tests import cast
from tests.busy_desk import make_busy
from tests.common.test_translations import english_in
from tests.drawing import CLEAN, scanned
from tests.pages import parsed
from tests.real_desk import PASSWORD

CHINESE = {"Accept-Language": "zh-CN,zh;q=0.9,en;q=0.8"}


def language_of(page):
    return page.text.partition('<html lang="')[2].partition('"')[0]


def in_chinese(client):
    client.post("/language/", {"language": "zh-hans"})
    return client


@pytest.mark.parametrize(
    ("default", "accepted", "language"),
    [
        ("en-gb", "zh-CN,en;q=0.5", "zh-hans"),
        ("en-gb", "de,zh-TW;q=0.5", "zh-hans"),
        ("en-gb", "de,zh;q=0", "en-gb"),
        ("zh-hans", "en-US,zh;q=0.5", "en-gb"),
        ("zh-hans", "de", "zh-hans"),
        ("zh-hans", "*", "zh-hans"),
        ("zh-hans", "", "zh-hans"),
    ],
)
def test_the_browser_chooses_and_the_desk_has_a_default(db, settings, default, accepted, language):
    settings.DEFAULT_PAGE_LANGUAGE = default
    assert language_of(Client().get("/login/", headers={"Accept-Language": accepted})) == language


def test_the_default_may_be_spelt_in_any_usual_way(monkeypatch):
    for spelling in "zh", "zh-CN", "zh_Hans", "zh_CN.UTF-8":
        monkeypatch.setitem(os.environ, "BANKOCR_LANGUAGE", spelling)
        assert environment.language(["en-gb", "zh-hans"]) == "zh-hans"
    with pytest.raises(ImproperlyConfigured, match="set en-gb"):
        environment.language(["en-gb"])


def test_a_choice_on_the_sign_in_page_follows_that_person_and_not_the_next(as_, reviewer, admin):
    as_(admin).post("/language/", {"language": "en-gb"})
    shared = in_chinese(Client())
    for username, language in [("reviewer", "zh-hans"), ("admin", "en-gb")]:
        form = {"username": username, "password": PASSWORD}
        assert language_of(shared.post("/login/", form, follow=True)) == language
        shared.post("/logout/")
    assert language_of(as_(reviewer).get("/", headers={"Accept-Language": "en"})) == "zh-hans"


def test_switching_returns_to_the_page_and_takes_only_a_language_of_the_desk(client):
    def switch_on(page):
        return client.post("/language/", {"language": "zh-hans"}, headers={"Referer": page})

    assert switch_on("http://testserver/a/?b").url == "http://testserver/a/?b"
    assert switch_on("http://elsewhere.example/a/").url == "/"
    assert client.post("/language/", {"language": "fr"}).status_code == 400


def test_an_error_page_is_translated(db):
    assertContains(Client().get("/nowhere/", headers=CHINESE), "页面不存在", status_code=404)


def test_a_stock_reason_is_stored_in_english_and_shown_in_chinese(as_, reviewer, batch):
    client = in_chinese(as_(reviewer))
    entry = cast.entry(batch, 4)
    form = {
        "entry": entry.pk,
        "last_decision_id": 0,
        "outcome": "not_in_bundle",
        "note": "Asked twice",
    }
    client.post("/review/", form)
    assert cast.entry(batch, 4).decision.note == "The cheque is not in the bundle. Asked twice"
    assertContains(client.get(entry.get_absolute_url()), "票捆中没有这张支票。 Asked twice")


def test_no_file_changes_by_a_byte(as_, admin, reviewer, approver, ready):
    details.change_details(reviewer, batch=ready, scanner="Harbour", counted=5)
    cast.approve(approver, ready)
    cast.upload(reviewer, scanned(CLEAN), "draft.txt")
    auditor = cast.hire("english", "auditor")
    chinese = in_chinese(as_(admin))
    weak = {"old_password": PASSWORD, "new_password1": "123", "new_password2": "123"}
    assertContains(chinese.post("/password/", weak), "密码太短")
    assert str(list(Event.objects.values())).isascii()

    def files(client):
        """Return the content of each download and of each file in a ZIP, by name."""
        base = ready.get_absolute_url()
        batch_ids = [batch.pk for batch in Batch.objects.all()]
        zips = [
            client.post(
                "/admin/scans/batch/", {"action": "download", "_selected_action": batch_ids}
            ),
            client.get(f"{base}evidence.zip"),
        ]
        contents = {}
        for response in zips:
            archive = ZipFile(io.BytesIO(response.getvalue()))
            for name in archive.namelist():
                contents[name] = archive.read(name)
        for path in f"{base}report.txt", "/today.csv", "/audit.csv?action=refused", "/sample.txt":
            response = client.get(path)
            contents[response["Content-Disposition"]] = response.getvalue()
        return contents

    english = files(as_(auditor))
    assert files(in_chinese(as_(auditor))) == english
    assert b"It is not approved." in english["left-out.csv"]


def test_a_notice_is_translated_unless_release_1_stored_its_words(as_, reviewer):
    batch = cast.upload(reviewer, b"9\n" + scanned(CLEAN))
    client = in_chinese(as_(reviewer))
    assertContains(
        client.get(batch.get_absolute_url()), "第 1 行：计数行写的是 9 张，但文件中有 1 张。"
    )
    Batch.objects.update(notices=[{"kind": "overlap", "message": "Line 1: in its own words."}])
    assertContains(client.get(batch.get_absolute_url()), "Line 1: in its own words.")


def test_a_refused_username_is_not_told_to_be_english(as_, admin):
    page = in_chinese(as_(admin)).post("/settings/staff/add/", {"username": "王 主管"})
    assertContains(page, "不能有空格", status_code=422)


# These stay in English: the cast's names, what they have typed, and the names of files, settings
# and other programs.
NOT_TRANSLATED = re.compile(
    "(?m)"
    r"\b(admin|approver|reviewer|Harbour|Torn|Wrong|The customer called|Asia/Shanghai|mod)\b"
    "|testserver"
    r"|\S*\.(txt|csv|xlsx)|[0-9a-f]{64}|bankocr (export|erase|verify)|“amended”|ID|IT"
    r"|^(True|False)$"  # Admin's tick and cross have these as their hidden text, in any language.
)


def all_that_is_shown(response):
    page = parsed(response)
    for unread in page.select("script, noscript, style, code, [lang=en-gb]"):
        unread.extract()
    labels = []
    for attribute in "title", "placeholder", "aria-label", "alt":
        labels += [tag[attribute] for tag in page.select(f"[{attribute}]")]
    return "\n".join([*page.strings, *labels])


def western_marks_in(response):
    """Return each Western punctuation mark beside Chinese text, with the text around it."""
    page = parsed(response)
    for inline in page.select("a, b, span, time"):
        inline.unwrap()
    page.smooth()
    text = all_that_is_shown(SimpleNamespace(text=str(page)))
    return re.findall(r"(?m).{,9}(?:[一-鿿”）][,.;:]|(?<!^\d)[,.;:] +[一-鿿]|\d, \d).{,9}", text)


def test_no_screen_has_an_english_word_or_mark(as_, admin, approver, reviewer, approved):
    paths = make_busy(admin, approver, reviewer, approved)
    paths += ["/password/", "/second-factor/", "/check/", "/search/", "/cheques/", "/nowhere/"]
    paths += ["/admin/", f"/admin/scans/person/{reviewer.pk}/change/"]
    for model in "batch", "entry", "decision", "report", "event", "person":
        paths.append(f"/admin/scans/{model}/")
    client = in_chinese(as_(admin))
    pages = {path: client.get(path) for path in paths}
    shown = {path: NOT_TRANSLATED.sub(" ", all_that_is_shown(page)) for path, page in pages.items()}
    assert {path: english_in(text) for path, text in shown.items() if english_in(text)} == {}
    assert [mark for page in pages.values() for mark in western_marks_in(page)] == []


def test_the_sign_in_page_keeps_the_language_of_a_session_that_ended(as_, reviewer, admin):
    in_chinese(as_(reviewer))
    elsewhere = as_(reviewer)
    assert language_of(elsewhere.get("/")) == "zh-hans"
    Session.objects.all().delete()
    assert language_of(elsewhere.get("/", follow=True)) == "zh-hans"
    page = elsewhere.post("/login/", {"username": "admin", "password": PASSWORD}, follow=True)
    assert language_of(page) == "en-gb"
    assert language_of(elsewhere.get("/login/")) == "en-gb"
