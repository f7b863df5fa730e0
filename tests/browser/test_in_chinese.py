"""What only a browser shows of the second language. `test_main_job.py` does the main job in it."""

from playwright.sync_api import expect

from scans.models import Person


def test_switching_keeps_the_page_and_its_text_and_the_scripts_speak_chinese(visit, admin):
    page = visit(admin, "/settings/working-day/")
    page.locator("[name=cut_off]").fill("16:05")
    page.get_by_role("button", name="中文").click()
    expect(page.get_by_role("heading", name="工作日", exact=True)).to_be_visible()
    expect(page.locator("[name=cut_off]")).to_have_value("16:05")
    assert Person.objects.get().language == "zh-hans"
    page.route("**/settings/**", lambda route: route.abort())
    page.locator("[name=cut_off]").press("Enter")
    expect(page.locator("#alert")).to_contain_text("无法连接服务器")


def test_the_search_box_takes_chinese_punctuation_and_no_id_number(visit, reviewer, batch):
    page = visit(reviewer, "/", locale="zh-CN")
    search = page.get_by_role("searchbox", name="查找账号").first
    for typed in "１２３－４５６－７８９", "123，456。789", "１２３４５６７８？　ＩＬＬ":
        search.fill(typed)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        expect(page.get_by_role("main")).to_contain_text("123456789")
        expect(page.get_by_role("main")).to_contain_text("monday.txt")
    search.fill("53010219200508011x")
    expect(page.locator("[type=search]:invalid")).to_be_visible()
