import re
import shutil
import subprocess

import pytest
from PySide6.QtWidgets import QFileDialog, QPushButton

from tests.rigs.app import open_page, settle
from tests.rigs.statements import plant_secrets
from tray_app.ui.pages.filters import FilterDialog
from tray_app.ui.pages.statement_dialog import StatementDialog


@pytest.fixture
def save(start, tray, tmp_path, monkeypatch):
    plant_secrets(tray)
    shell = start()

    def saved(name, typed, days="all"):
        def choose(_parent, _title, suggested, _kinds):
            saved.suggested = suggested
            return str(tmp_path / name), ""

        monkeypatch.setattr(QFileDialog, "getSaveFileName", choose)
        page = open_page(shell, "ledger")
        page.range.choose(days)
        page.by.setCurrentIndex(page.by.findData("project"))
        page.range.filter.click()
        filtering = page.findChildren(FilterDialog)[-1]
        filtering.search.setText(typed)
        filtering.go.click()
        settle(shell)
        next(b for b in page.findChildren(QPushButton) if b.text() == "Statement…").click()
        dialog = page.findChild(StatementDialog)
        dialog.go.click()
        settle(shell)
        return tmp_path / name

    return saved


def test_the_html_follows_the_typed_filter(save):
    page = save("out.html", "acme").read_text("utf-8")
    assert "$3.00" in page
    assert "secret" not in page.lower()


def test_a_name_that_matches_only_outside_the_range_is_not_listed(save):
    page = save("out.html", "acm", "month").read_text("utf-8")
    assert "$3.00" in page
    assert "secret" not in page.lower()
    assert save.suggested.endswith("hermes-statement-2026-10-01-to-2026-10-14.pdf")


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler")
def test_the_pdf_leaks_nothing_in_its_text_or_its_properties(save, tray):
    path = save("out.pdf", "acme")
    text = subprocess.check_output(["pdftotext", "-htmlmeta", path, "-"], text=True)
    assert "$3.00" in text
    assert "acme (2)" in text
    assert not re.search(r"secret|\$777|\$780|2025", text, re.IGNORECASE)
    assert b"SECRET" not in path.read_bytes()
    assert b"/Subtype /Image" in path.read_bytes()
