"""Review's page, as a clerk sees and works it."""

from playwright.sync_api import expect

KEYS = {"+": "Add", "-": "Subtract", "*": "Multiply", "/": "Divide", "\n": "Enter"}
# Both of these numbers fit the scan `AMBIGUOUS`.
ONE = "490067719"
OTHER = "490067115"
SAVES = "**/review/"


def shows(page, position):
    """Wait until this cheque is on screen, and ready to be keyed."""
    expect(page.get_by_role("heading", name=f"Cheque {position}", exact=True)).to_be_visible()
    expect(box(page)).to_be_focused()


def box(page):
    return page.get_by_label("Account number")


def stop(page):
    """Return the dialog that stops the clerk from keying on."""
    return page.get_by_role("alertdialog")


def numpad(page, keys):
    """Press these keys on the number pad. Playwright's keyboard has Num Lock off."""
    for key in keys:
        page.keyboard.press(f"Numpad{KEYS.get(key, key)}")


def lines(page, batch):
    """Wait until the page has saved everything, and return the lines of the decided cheques."""
    expect(page.locator("#unsaved")).to_be_hidden()
    return [cheque.report_line for cheque in batch.entries.decided().order_by("position")]


def listen(page):
    """Count the tones that the page plays from now on, in its variable `sounds`."""
    page.evaluate("""() => {
        window.sounds = 0;
        OscillatorNode.prototype.start = () => window.sounds++;
        OscillatorNode.prototype.stop = () => {};
    }""")
