"""No screen has an English word. `test_main_job.py` does the main job in Chinese."""

import re

import pytest
from playwright.sync_api import expect

from scans.models import Person
from tests.busy_desk import make_busy
from tests.common.test_translations import english_in

ALL_THAT_IS_SHOWN = """() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  all("script, noscript, style, code, [lang=en-gb]").forEach((each) => each.remove());
  const labels = ["title", "placeholder", "aria-label", "alt"].flatMap((name) =>
    all(`[${name}]`).map((each) => each.getAttribute(name)));
  const texts = all("*").flatMap((each) => [...each.childNodes])
    .filter((node) => node instanceof Text).map((node) => node.data);
  return [...texts, ...labels].join("\\n");
}"""
# What the cast are called and have typed, and the names of files, settings and other programs.
NOT_TRANSLATED = re.compile(
    "(?m)"
    r"\b(admin|approver|reviewer|Harbour|Torn|Wrong|The customer called|Asia/Shanghai|mod)\b"
    r"|\S*\.(txt|csv|xlsx)|[0-9a-f]{64}|bankocr export|ID"
    r"|^(True|False)$"  # Admin's tick and cross have these as their hidden text, in any language.
)


def test_no_screen_has_an_english_word(visit, admin, approver, reviewer, approved):
    paths = make_busy(admin, approver, reviewer, approved)
    paths += ["/password/", "/second-factor/", "/check/", "/search/", "/cheques/", "/nowhere/"]
    paths += ["/admin/", "/admin/scans/person/add/", f"/admin/scans/person/{reviewer.pk}/change/"]
    for model in "batch", "entry", "decision", "report", "event", "person":
        paths.append(f"/admin/scans/{model}/")
    page, found = visit(admin, "/", locale="zh-CN"), {}
    for path in paths:
        page.goto(path)
        found[path] = english_in(NOT_TRANSLATED.sub(" ", page.evaluate(ALL_THAT_IS_SHOWN)))
    assert {path: words for path, words in found.items() if words} == {}


def test_switching_keeps_the_page_and_the_scripts_speak_chinese(visit, reviewer, batch):
    page = visit(reviewer, "/review/")
    page.get_by_role("button", name="中文").click()
    expect(page.get_by_role("heading", name="第 2 张支票")).to_be_visible()
    assert Person.objects.get().language == "zh-hans"
    page.context.set_offline(True)
    page.get_by_label("账号", exact=True).and_(page.locator("input")).fill("457508000")
    page.keyboard.press("Enter")
    expect(page.locator("#alert")).to_contain_text("无法连接服务器")


def test_switching_keeps_what_was_typed(visit, admin):
    page = visit(admin, "/settings/")
    page.locator("[name=cut_off]").fill("16:05")
    page.get_by_role("button", name="中文").click()
    expect(page.get_by_role("heading", name="设置", exact=True)).to_be_visible()
    expect(page.locator("[name=cut_off]")).to_have_value("16:05")


@pytest.mark.parametrize(
    "typed", ["１２３－４５６－７８９", "123，456。789", "１２３４５６７８？　ＩＬＬ"]
)
def test_the_search_box_takes_chinese_punctuation(visit, reviewer, batch, typed):
    page = visit(reviewer, "/", locale="zh-CN")
    page.get_by_role("searchbox", name="查找账号").fill(typed)
    page.keyboard.press("Enter")
    expect(page.get_by_role("main")).to_contain_text("123456789")
    expect(page.get_by_role("main")).to_contain_text("monday.txt")


def test_the_search_box_keeps_an_id_number_out_of_the_address(visit, reviewer):
    page = visit(reviewer, "/", locale="zh-CN")
    page.get_by_role("searchbox", name="查找账号").fill("53010219200508011x")
    expect(page.locator("[type=search]:invalid")).to_be_visible()
