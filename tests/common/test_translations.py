"""Whatever staff read is marked for translation, and whatever is marked is translated."""

import ast
import html
import re
import shutil
from string import Formatter

import polib
import pytest
from django.conf import settings
from django.utils.translation import to_locale

from tests import catalogues
from tests.catalogues import LOCALE, PROJECT

LANGUAGES = [to_locale(code) for code, _ in settings.LANGUAGES if code != settings.LANGUAGE_CODE]
# Names, keys and marks that are the same in every language.
SAME_EVERYWHERE = {"bankocr", "ERR", "ILL", "OK", "SHA", "CSV", "MiB", "Enter", "Esc", "Alt"}
SHOWN_ATTRIBUTES = "alt|title|placeholder|aria-label|label"
MARKERS = {"_", "gettext", "gettext_noop", "ngettext", "ngettext_lazy", "pgettext", "pgettext_lazy"}
SENTENCE = re.compile(r"[A-Z][a-z]+ [a-z{]")
# All code is searched, apart from what speaks only to the command line, a file or a log.
NO_SCREEN = (
    *("bankocr_site/cli/", "bankocr_site/checks.py", "bankocr_site/environment.py"),
    *("scans/management/", "scans/migrations/", "scans/evidence/", "scans/audit/packs.py"),
    # Their errors carry a code, by which a screen finds its own words.
    *("scans/decoder/", "scans/register/reading/", "scans/tables/", "scans/lib/oidc.py"),
)


def english_in(text):
    return set(re.findall("[A-Za-z]{2,}", text)) - SAME_EVERYWHERE


def catalogue(project, language, kind="po"):
    read = polib.pofile if kind == "po" else polib.mofile
    return read(project / LOCALE / language / "LC_MESSAGES" / f"django.{kind}")


def translations(entries):
    return {
        (each.msgctxt, each.msgid): list(each.msgstr_plural.values()) or [each.msgstr]
        for each in entries
    }


@pytest.mark.skipif(not shutil.which("xgettext"), reason="On Debian: apt-get install gettext")
def test_every_marked_string_is_translated_and_compiled(tmp_path):
    for folder in catalogues.SOURCE:
        shutil.copytree(PROJECT / folder, tmp_path / folder)
    catalogues.extract(tmp_path)
    for language in LANGUAGES:
        needed = catalogue(tmp_path, language)
        assert [each.msgid for each in needed if not each.translated()] == []
        # If this fails, run `make translations`.
        assert translations(needed) == translations(catalogue(PROJECT, language, "mo"))


def blanks_and_tags(text):
    blanks = {part[1:] for part in Formatter().parse(text) if part[1]}
    return blanks | set(re.findall(r"%\(\w+\)s|<[^>]+>", text))


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_translation_has_the_blanks_and_tags_of_its_source(language):
    assert [
        text
        for each in catalogue(PROJECT, language)
        for text in translations([each])[each.msgctxt, each.msgid]
        if blanks_and_tags(text) != blanks_and_tags(each.msgid_plural or each.msgid)
    ] == []


def unmarked_in_template(source):
    source = re.sub(r"{% blocktranslate.*?{% endblocktranslate %}|{#.*?#}", "", source, flags=re.S)
    source = re.sub(r"{% block (width|coltype) %}[\w ]*", "", source)  # They hold CSS classes.
    code = " ".join(re.findall("{%.*?%}|{{.*?}}", source))
    literals = re.sub(r"""(translate |_\()("[^"]*"|'[^']*')""", "", code)
    source = re.sub("{%.*?%}|{{.*?}}", "", source)
    shown = re.findall(f'\\s(?:{SHOWN_ATTRIBUTES})="([^"]*)"', source)
    shown += [text for text in re.findall(r'"([^"]*)"', source + literals) if SENTENCE.match(text)]
    return english_in(html.unescape(" ".join([re.sub("<[^>]*>", " ", source), *shown])))


def unmarked_in_python(source):
    def strings(node):
        is_marked = isinstance(node, ast.Call) and getattr(node.func, "id", "") in MARKERS
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        is_for_the_shell = getattr(node, "name", "") == "__str__"
        if isinstance(node, ast.Constant):
            yield str(node.value)
        elif not (is_marked or is_docstring or is_for_the_shell):
            for child in ast.iter_child_nodes(node):
                yield from strings(child)

    return {text for text in strings(ast.parse(source)) if SENTENCE.match(text)}


def unmarked_in_script(source):
    code = re.sub("//.*", "", source)
    return {text for _, text in re.findall(r"""(["'`])(.*?)\1""", code) if SENTENCE.match(text)}


def test_the_searches_for_unmarked_text_find_some():
    page = """<p title="Hint">{% translate "Fine" %} Stray {{ x|default:"No name" }}</p>"""
    assert unmarked_in_template(page) == {"Hint", "Stray", "No", "name"}
    assert unmarked_in_python('_("It is fine."); warn(f"It is {not_fine}")') == {"It is "}
    assert unmarked_in_script('warn("Try again."); // "Not this"') == {"Try again."}


def test_nothing_that_staff_read_is_unmarked():
    searches = {
        unmarked_in_template: (PROJECT / "templates").rglob("*.html"),
        unmarked_in_script: (PROJECT / "static").rglob("*.js"),
        unmarked_in_python: [
            path
            for folder in catalogues.SOURCE
            for path in (PROJECT / folder).rglob("*.py")
            if not path.relative_to(PROJECT).as_posix().startswith(NO_SCREEN)
        ],
    }
    found = {
        (path.relative_to(PROJECT).as_posix(), text)
        for search, paths in searches.items()
        for path in paths
        for text in search(path.read_text())
    }
    assert found == {
        (
            "scans/common/error_pages.py",
            "Origin checking failed",
        ),  # Django's words, which it looks for.
        # Only the command line makes backups.
        (
            "scans/common/wording/refusals.py",
            "This desk is on PostgreSQL. Back it up with pg_dump.",
        ),
        ("scans/common/wording/refusals.py", "That is the live database. Name another file."),
        ("scans/common/wording/refusals.py", "The backup failed: {error}."),
    }
