"""Review's page, as a clerk sees and works it."""

from playwright.sync_api import expect

KEYS = {"+": "Add", "-": "Subtract", "*": "Multiply", "/": "Divide", "\n": "Enter"}
ONE, OTHER = "490067719", "490067115"  # Both fit the scan `AMBIGUOUS`.
SAVES = "**/review/"


def shows(page, position):
    expect(page.get_by_role("heading", name=f"Cheque {position}", exact=True)).to_be_visible()
    expect(box(page)).to_be_focused()


def box(page):
    return page.get_by_label("Account number")


def stop(page):
    return page.get_by_role("alertdialog")


def numpad(page, keys):
    for key in keys:  # Playwright's keyboard has Num Lock off.
        page.keyboard.press(f"Numpad{KEYS.get(key, key)}")


def lines(page, batch):
    expect(page.locator("#unsaved")).to_be_hidden()
    return [each.report_line for each in batch.entries.decided().order_by("position")]


def listen(page):
    """From now on, `sounds` in the page counts the tones that it plays."""
    page.evaluate("""() => {
        window.sounds = 0;
        OscillatorNode.prototype.start = () => window.sounds++;
        OscillatorNode.prototype.stop = () => {};
    }""")
