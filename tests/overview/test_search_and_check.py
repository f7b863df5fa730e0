import pytest
from django.contrib.sessions.models import Session
from pytest_django.asserts import assertContains, assertNotContains

from scans.models import Event
from tests.cast import FILE, amend, upload, words
from tests.drawing import SMUDGED, scanned
from tests.pages import parsed


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("000 000 051", [5]),
        ("490067715", [3]),  # The scanner read this number.
        ("490067719", [3]),  # A superseded decision had this number.
        ("490067115", [3]),
        ("4900677??", [3]),
        ("?45882865", [2]),
        ("????????5", [3, 2]),
        ("457508000", []),
    ],
)
def test_search_finds_readings_and_all_decisions(as_, reviewer, approver, approved, query, found):
    amend(approver, reviewer, approved)
    rows = as_(reviewer).get("/search/", {"q": query}).context["exact"]
    assert [match.entry.position for match in rows] == found


def test_a_hit_names_its_decider_and_approver_across_batches(as_, auditor, reviewer, approved):
    upload(reviewer, scanned(SMUDGED), name="tuesday.txt")
    page = words(as_(auditor).get("/search/?q=?45882865"))
    for part in ("tuesday.txt", "not done yet", "> reviewer<small", "> approver <small"):
        assert part in page


@pytest.mark.parametrize("query", ["12345", "1234%6789", "_________"])
def test_search_says_what_it_needs(as_, reviewer, query):
    assertContains(as_(reviewer).get("/search/", {"q": query}), "Give all nine places")


@pytest.mark.parametrize("model", ["entry", "decision"])
def test_admin_finds_an_account(as_, auditor, approved, model):
    assertContains(as_(auditor).get(f"/admin/scans/{model}/?q=490067715"), "Found: 1\n")


def test_a_mixed_column_gets_a_verdict_each(as_, auditor):
    column = "345 882 865\r\n664371495\n\n53010219200508011\n53010219200508011x\n5.30102E+17\n12345"
    answers = as_(auditor).post("/check/", {"text": column}).context["answers"]
    assert [(answer.kind, answer.good) for answer in answers] == [
        ("Account", True),
        ("Account", False),
        ("ID", True),
        ("ID", True),
        ("ID", False),
        ("Account", False),
    ]
    assert answers[0].working == "231 = 21 × 11 + 0"
    assert answers[2].verdict == "The check code is 10, written X on the card."


def test_pasted_scanner_text_gets_each_rules_verdict(as_, reviewer):
    response = as_(reviewer).post("/check/", {"text": FILE.decode()})
    verdicts = [list(entry["verdicts"].values()) for entry in response.context["entries"]]
    assert verdicts[1] == ["345882865", "345882865"]
    assert verdicts[2] == ["ambiguous", "ambiguous"]
    assert verdicts[3] == ["failure", "failure"]
    assertContains(response, "a torn scan")


def test_an_id_number_is_not_stored_logged_or_read_from_an_address(as_, reviewer, caplog):
    number = "53010219200508011X"
    client = as_(reviewer)
    caplog.set_level("DEBUG")
    assertContains(client.post("/check/", {"text": number}), "Valid")
    assertNotContains(client.get("/check/", {"text": number}), number)
    events = list(Event.objects.values())
    sessions = [session.get_decoded() for session in Session.objects.all()]
    assert number[:17] not in str(events)
    assert number[:17] not in str(sessions)
    assert number[:17] not in caplog.text


def test_two_account_numbers_on_a_line_are_not_one_id_number(as_, reviewer):
    answers = as_(reviewer).post("/check/", {"text": "490067719 490067715"}).context["answers"]
    assert [(answer.kind, answer.good) for answer in answers] == [
        ("Account", True),
        ("Account", False),
    ]


ID = "53010219200508011"


@pytest.mark.parametrize(
    ("text", "verdicts"),
    [
        ("457508000，345882865", "Account✓ Account✓"),
        ("457 508 000, 345 882 865", "Account✓ Account✓"),
        ("457 508 000 345 882 865", "Account✓ Account✓"),
        ("457,508,000,345,882,865", "Account✓ Account✓"),
        ("457508000, 34588286", "Account✓ Account✗"),
        (f"{ID}X 457508000", "ID✓ Account✓"),
        (f"457508000，530102 19200508 011x，{ID}", "Account✓ ID✓ ID✓"),
        ("530 102 192 005 080 11X", "ID✓"),
        (f"{ID}X457508000.0", "ID✓ Account✓"),
        (" ".join(ID), "ID✓"),
        ("44052418800101001 5\n440524 1880 0101 0015", "ID✗ ID✗"),
        (f"身份证号：{ID}X\n7,张三,{ID}X,13800138000,1920-05-08\nLi {ID}", "ID✓ ID✓ ID✓"),
        ("账号：457508000", "Account✓"),
        ("457508000\n34588|2865\n345882865", "Account✓ Account✗ Account✓"),
        (f"7,张三,{ID}X,45750800", "ID✓ Account✗"),
        (f"{ID}X\t19200508\t1200.50\t457508000", "ID✓ Account✓"),
        ("张三457508000\n账号457508000\nNo.457508000已销户", "Account✓ Account✓ Account✓"),
        (f"{ID}\t1\n{ID},1", "ID✓ ID✓"),
        ("No.\tAccount\n1\t457508000\n2. 457 508 000\n3\n2026年12月25日", "Account✓ Account✓"),
        ("1 45750800\n4575O8000\n4575080001", "Account✗ Account✗ Account✗"),
        ("张三\t010-88886666\t12345678.00\t457508000", "Account✓"),
        ("4575", "Account✗"),
        ("1" * 6000, "ID✗"),
        ("4.58E+08\n5,30102E+17", "Account✗ ID✗"),
        (f'\'000000051\t"457508000",="{ID}Ⅹ" \'{ID}×', "Account✓ Account✓ ID✓ ID✓"),
    ],
)
def test_numbers_are_told_apart_as_people_paste_them(as_, reviewer, text, verdicts):
    answers = as_(reviewer).post("/check/", {"text": text}).context["answers"]
    marked = [answer.kind + ("✓" if answer.good else "✗") for answer in answers]
    assert " ".join(marked) == verdicts


def test_each_row_keeps_its_text_and_number_and_the_bad_ones_are_counted(as_, reviewer):
    text = f"Name,ID,Account\n\nLi Na,{ID}X,45750800\nAsh,,457508000"
    page = as_(reviewer, htmx=True).post("/check/", {"text": text})
    assert "Numbers: 3. Bad: 1. Rows with no number: 1." in words(page)
    rows = [(row.td.text, row.small.text) for row in parsed(page).select("tbody")]
    assert rows == [
        ("1", "Name,ID,Account"),
        ("3", f"Li Na,{ID}X,45750800"),
        ("4", "Ash,,457508000"),
    ]


@pytest.mark.parametrize("item", ["457508000\n", "457508000 ", scanned(SMUDGED).decode()])
def test_a_paste_that_is_too_long_shows_its_start(as_, reviewer, item):
    page = as_(reviewer, htmx=True).post("/check/", {"text": item * 30_000})
    assertContains(page, "These are the first 1,000.")
    assertContains(page, "<tr>", count=1001)
