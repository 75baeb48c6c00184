import shutil

import pytest
from run_folders import HOSTILE, command, result, write_run

from acl_validate.core.result import Finding

pytestmark = pytest.mark.runtime("chromium", "playwright")

_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_FLAGS)


@pytest.fixture
def show(browser, tmp_path, capsys):
    """Opens a folder's report. The page may raise no error and fetch nothing."""
    context = browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"])
    page, path, events = context.new_page(), tmp_path / "report.html", []
    page.on("pageerror", lambda error: events.append(str(error)))
    page.on("request", lambda request: events.append(request.url))

    def open_report(folder):
        command(capsys, "report", folder, "--output", path)
        page.goto(path.as_uri(), timeout=120_000)
        return page

    yield open_report
    context.close()
    assert events == [path.as_uri()]


def test_matrix_filters_groups_and_copying(show, tmp_path):
    failures = [result(i, "fail", dtype="int32", message="off by one") for i in range(2, 5)]
    shrunk = result(1, "fail", dtype="int32", heatmap={"rows": "H", "columns": "W", "cells": [[0, 100], [0, 50]]})
    results = [*(result(i, margin=i / 200) for i in range(1, 121)), *failures]
    catalog = {"add": ["float32", "int32", "float16"], "conv": ["float32"]}
    page = show(write_run(tmp_path / "a", results, [Finding(failures[0].id, shrunk)], catalog=catalog))
    assert page.locator("#matrix tbody .square").all_inner_texts() == ["120", "3/3"]
    assert page.locator("main > section").first.get_attribute("id") == "failures"
    assert page.inner_text("#matrix .margin") == "60%"
    assert "conv" in page.text_content("#lacking")
    assert page.locator(".heatmap rect").count() == 2
    page.click(".group [data-copy]")
    page.get_by_text("Copied").wait_for()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == f"acl-validate repro {shrunk.id} --backend 'my backend.py'"
    assert page.locator(".case .badge").first.inner_text() == "fail"
    page.click("#matrix button.fail")
    assert page.inner_text("#shown") == "3 of 123"
    page.click(".totals button.pass")
    page.click("#next")
    page.click("#next")
    assert (page.locator(".case").count(), page.is_disabled("#next")) == (20, True)
    page.select_option("#order", "margin")
    assert page.locator(".case .count").first.inner_text() == "margin 0.6"
    page.select_option("#status", "")
    page.fill("#search", "OFF x=3")
    assert page.locator(".case summary code").all_inner_texts() == [failures[1].id]


def test_text_stays_text_and_fits_a_phone(show, tmp_path):
    heatmap = {"rows": HOSTILE, "columns": HOSTILE, "cells": [[HOSTILE, 5]]}
    text = {"kernel": HOSTILE, "message": "<!--<script>" + HOSTILE, "values": HOSTILE, "heatmap": heatmap}
    known = [{"op": ["add"], "reason": HOSTILE, "source": HOSTILE}]
    page = show(write_run(tmp_path / "a", [result(1, "fail", op=HOSTILE, **text)], name=HOSTILE, known=known))
    page.click(".case summary")
    assert page.evaluate("[window.hacked, document.images.length, document.scripts.length]") == [None, 0, 2]
    for selector in ("#backend", ".group", "#known", ".case p"):
        assert HOSTILE[:60] in page.inner_text(selector)
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_hundred_thousand_cases_keep_the_document_small(show, tmp_path):
    page = show(write_run(tmp_path / "a", [result(i, "pass" if i % 1000 else "fail") for i in range(100_000)]))
    assert page.inner_text("#shown") == "100,000 of 100,000"
    assert page.evaluate("document.querySelectorAll('*').length") < 1000
    page.fill("#search", "x=99999:")
    assert page.inner_text("#shown") == "1 of 100,000"
