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
# These names, keys and marks are the same in every language.
SAME_EVERYWHERE = {"bankocr", "ERR", "ILL", "OK", "SHA", "CSV", "MiB", "Enter", "Esc", "Alt"}
SHOWN_ATTRIBUTES = "alt|title|placeholder|aria-label|label"
MARKERS = {"_", "gettext", "gettext_noop", "ngettext", "ngettext_lazy", "pgettext", "pgettext_lazy"}
SENTENCE = re.compile(r"[A-Z][a-z]+ [a-z{]")
# All code is searched, apart from what speaks only to the command line, a file or a log.
NO_SCREEN = (
    "bankocr_site/cli/",
    "bankocr_site/checks.py",
    "bankocr_site/environment.py",
    "scans/management/",
    "scans/migrations/",
    "scans/evidence/",
    "scans/audit/packs.py",
    # The errors of these modules carry a code, by which a screen finds its own words.
    "scans/decoder/",
    "scans/register/reading/",
    "scans/tables/",
    "scans/lib/oidc.py",
)


def english_in(text):
    """Return the words in Latin letters, apart from those that are never translated."""
    return set(re.findall("[A-Za-z]{2,}", text)) - SAME_EVERYWHERE


def catalogue(project, language, kind="po"):
    read = polib.pofile if kind == "po" else polib.mofile
    return read(project / LOCALE / language / "LC_MESSAGES" / f"django.{kind}")


def translated_texts(entry):
    """Return the entry's plural forms, or else its one translation."""
    return list(entry.msgstr_plural.values()) or [entry.msgstr]


def translations(entries):
    return {(entry.msgctxt, entry.msgid): translated_texts(entry) for entry in entries}


@pytest.mark.skipif(not shutil.which("xgettext"), reason="On Debian: apt-get install gettext")
def test_every_marked_string_is_translated_and_compiled(tmp_path):
    for folder in catalogues.SOURCE:
        shutil.copytree(PROJECT / folder, tmp_path / folder)
    catalogues.extract(tmp_path)
    for language in LANGUAGES:
        needed = catalogue(tmp_path, language)
        assert [entry.msgid for entry in needed if not entry.translated()] == []
        # If this fails, run `make translations`.
        assert translations(needed) == translations(catalogue(PROJECT, language, "mo"))


def blanks_and_tags(text):
    """Return the text's placeholders, in both styles, and its HTML tags."""
    blanks = {
        (name, format_spec, conversion)
        for _literal, name, format_spec, conversion in Formatter().parse(text)
        if name
    }
    return blanks | set(re.findall(r"%\(\w+\)s|<[^>]+>", text))


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_translation_has_the_blanks_and_tags_of_its_source(language):
    wrong = []
    for entry in catalogue(PROJECT, language):
        wanted = blanks_and_tags(entry.msgid_plural or entry.msgid)
        wrong += [text for text in translated_texts(entry) if blanks_and_tags(text) != wanted]
    assert wrong == []


def unmarked_in_template(source):
    """Return the English words that a template shows without translating them."""
    translated_or_comment = r"{% blocktranslate.*?{% endblocktranslate %}|{#.*?#}"
    source = re.sub(translated_or_comment, "", source, flags=re.S)
    # These two blocks hold CSS classes.
    source = re.sub(r"{% block (width|coltype) %}[\w ]*", "", source)

    template_code = "{%.*?%}|{{.*?}}"
    code = " ".join(re.findall(template_code, source))
    unmarked_code = re.sub(r"""(translate |_\()("[^"]*"|'[^']*')""", "", code)
    markup = re.sub(template_code, "", source)

    between_tags = re.sub("<[^>]*>", " ", markup)
    attributes = re.findall(f'\\s(?:{SHOWN_ATTRIBUTES})="([^"]*)"', markup)
    quoted = re.findall(r'"([^"]*)"', markup + unmarked_code)
    quoted_sentences = [text for text in quoted if SENTENCE.match(text)]
    shown = " ".join([between_tags, *attributes, *quoted_sentences])
    return english_in(html.unescape(shown))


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
    strings = re.findall(r"""(["'`])(.*?)\1""", code)
    return {text for _quote, text in strings if SENTENCE.match(text)}


def test_the_searches_for_unmarked_text_find_some():
    page = """<p title="Hint">{% translate "Fine" %} Stray {{ x|default:"No name" }}</p>"""
    assert unmarked_in_template(page) == {"Hint", "Stray", "No", "name"}
    assert unmarked_in_python('_("It is fine."); warn(f"It is {not_fine}")') == {"It is "}
    assert unmarked_in_script('warn("Try again."); // "Not this"') == {"Try again."}


def python_files_for_screens():
    for folder in catalogues.SOURCE:
        for path in (PROJECT / folder).rglob("*.py"):
            if not path.relative_to(PROJECT).as_posix().startswith(NO_SCREEN):
                yield path


def test_nothing_that_staff_read_is_unmarked():
    searches = {
        unmarked_in_template: (PROJECT / "templates").rglob("*.html"),
        unmarked_in_script: (PROJECT / "static").rglob("*.js"),
        unmarked_in_python: python_files_for_screens(),
    }
    found = set()
    for search, paths in searches.items():
        for path in paths:
            name = path.relative_to(PROJECT).as_posix()
            found |= {(name, text) for text in search(path.read_text())}
    assert found == {
        # These are Django's words, which the module looks for and never shows.
        ("scans/common/error_pages.py", "Origin checking failed"),
        # Only the command line makes backups.
        (
            "scans/common/wording/refusals.py",
            "This desk is on PostgreSQL. Back it up with pg_dump.",
        ),
        ("scans/common/wording/refusals.py", "That is the live database. Name another file."),
        ("scans/common/wording/refusals.py", "The backup failed: {error}."),
    }
