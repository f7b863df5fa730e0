import io
import os
from zipfile import ZipFile

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.test import Client
from django.utils import translation
from pytest_django.asserts import assertContains

from bankocr_site import environment
from scans.approval import details
from scans.common.wording.notices import describe_notice
from scans.decoder.notices import Notice
from scans.models import Batch, Event
from tests import cast
from tests.drawing import CLEAN, scanned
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
    for username, language in ("reviewer", "zh-hans"), ("admin", "en-gb"):
        form = {"username": username, "password": PASSWORD}
        assert language_of(shared.post("/login/", form, follow=True)) == language
        shared.post("/logout/")
    assert language_of(as_(reviewer).get("/", headers={"Accept-Language": "en"})) == "zh-hans"


def test_switching_returns_to_the_page_and_takes_only_a_language_of_the_desk(client):
    for page, back in ("http://testserver/a/?b",) * 2, ("http://elsewhere.example/a/", "/"):
        response = client.post("/language/", {"language": "zh-hans"}, headers={"Referer": page})
        assert response.url == back
    assert client.post("/language/", {"language": "fr"}).status_code == 400


def test_an_error_page_is_translated(db):
    assertContains(Client().get("/nowhere/", headers=CHINESE), "页面不存在", status_code=404)


def test_a_stock_reason_is_stored_in_english_and_shown_in_chinese(as_, reviewer, batch):
    client, entry = in_chinese(as_(reviewer)), cast.entry(batch, 4)
    form = {"entry": entry.pk, "seen": 0, "outcome": "not_in_bundle", "note": "Asked twice"}
    client.post("/review/", form)
    assert cast.entry(batch, 4).decision.note == "The cheque is not in the bundle. Asked twice"
    assertContains(client.get(entry.get_absolute_url()), "票捆中没有这张支票。 Asked twice")


def test_no_file_changes_by_a_byte(as_, admin, reviewer, approver, ready):
    details.change_details(reviewer, batch=ready, scanner="Harbour", counted=5)
    cast.approve(approver, ready)
    cast.upload(reviewer, scanned(CLEAN), "draft.txt")
    auditor, chinese = cast.hire("english", "auditor"), in_chinese(as_(admin))
    weak = {"old_password": PASSWORD, "new_password1": "123", "new_password2": "123"}
    assertContains(chinese.post("/password/", weak), "密码太短")
    assert str(list(Event.objects.values())).isascii()

    def files(client):
        base = ready.get_absolute_url()
        chosen = {"action": "download", "_selected_action": [b.pk for b in Batch.objects.all()]}
        zips = client.post("/admin/scans/batch/", chosen), client.get(f"{base}evidence.zip")
        archives = [ZipFile(io.BytesIO(each.getvalue())) for each in zips]
        paths = f"{base}report.txt", "/today.csv", "/audit.csv?action=refused", "/sample.txt"
        return {name: each.read(name) for each in archives for name in each.namelist()} | {
            got["Content-Disposition"]: got.getvalue() for got in map(client.get, paths)
        }

    english = files(as_(auditor))
    assert files(in_chinese(as_(auditor))) == english
    assert b"It is not approved." in english["left-out.csv"]


@pytest.mark.parametrize(
    ("kind", "english", "chinese"),
    [
        (
            "blank",
            "Line 5: a blank scan, kept in its place as unreadable.",
            "第 5 行：扫描图为空白",
        ),
        (
            "skipped",
            "Lines 1, 200, 3000, 4000, 5000 and 1,995 more: skipped text that is not part of it.",
            "第 1, 200, 3000, 4000, 5000 行及另外 1,995 行：跳过",
        ),
        (
            "count",
            "Line 1: the count line says 1,200, but the file holds 5.",
            "第 1 行：计数行写的是 1,200 张，但文件中有 5 张。",
        ),
        ("unknown", "Line 1: something else.", "Line 1: something else."),
    ],
)
def test_a_notice_of_release_1_is_translated_if_its_kind_is_known(kind, english, chinese):
    assert describe_notice(Notice(kind, english)) == english
    with translation.override("zh-hans"):
        assert describe_notice(Notice(kind, english)).startswith(chinese)


def test_a_refused_username_is_not_told_to_be_english(as_, admin):
    form = {"username": "王 主管", "role": "reviewer", "new_password": PASSWORD}
    page = in_chinese(as_(admin)).post("/admin/scans/person/add/", form)
    assertContains(page, "不能有空格")
    assertContains(page, "错误： 添加员工")
