"""How the time for the bank's list grows with its rows."""

from pathlib import Path

from benchmarks.measure import new_desk, table

# This prints four times, each followed by "|". It goes through `format`, so braces are doubled.
WORK = """
import io, time
import numpy as np
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from openpyxl import Workbook
from scans.ranking import simulator
from scans.sending import downloads
from tests import cast
from tests.drawing import scanned
from tests.pages import form_in, parsed

reviewer, approver = Person.objects.order_by("pk")
accounts = simulator.random_accounts({count}, np.random.default_rng(1))
numbers = [f"{{account:09}}" for account in accounts]
batch = cast.upload(reviewer, scanned(*numbers))
for entry in batch.entries.filter(is_open=True):
    cast.decide(reviewer, batch, entry.position, entry.reading)
cast.approve(approver, batch, repeats_explanation="They are others.")
name = downloads.download(reviewer, batch=batch).name

rows = [["File", "Line", "Payer", "Account", "Amount", "Result"]]
for line, number in enumerate(numbers, 1):
    result = "Account closed" if line % 100 == 0 else "Posted"
    rows.append([name, line, f"Payer {{line}}", number, f"{{line % 977}}.50", result])
text = "".join(",".join(map(str, row)) + "\\n" for row in rows).encode()
book = Workbook()
for row in rows:
    book.active.append(row)
saved = io.BytesIO()
book.save(saved)

client = Client(headers={{"Host": "localhost"}})
client.force_login(reviewer, "django.contrib.auth.backends.ModelBackend")

def timed(form, **typed):
    start = time.perf_counter()
    answer = form.send(**typed)
    print(f"{{time.perf_counter() - start:.1f}} s", end="|")
    return answer

form = form_in(client.get("/rejections/"), "Read the list")
timed(form, file=SimpleUploadedFile("list.xlsx", saved.getvalue()))
page = timed(form, file=SimpleUploadedFile("list.csv", text))
ticks = [box["value"] for box in parsed(page).select("[name=reasons]")]
answer = timed(form_in(page, "Record them"), reasons=ticks)
assert Rejection.objects.count() == {count}
timed(form_in(client.get(answer.url), "Withdraw the whole list"), reason="A mistake.")
assert not Rejection.objects.exists()
"""


def run():
    rows = []
    for count in 5000, 50_000:
        with new_desk() as desk:
            desk.env["PYTHONPATH"] = str(Path(__file__).parents[1])
            times = desk.shell(WORK.format(count=count)).strip("|").split("|")
        rows.append([f"{count:,}", *times])
    table(["Rows", "Preview of a workbook", "Of CSV", "Recording all", "Withdrawing all"], rows)
