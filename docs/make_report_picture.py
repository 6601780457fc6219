"""Writes report.png, the top of the example table's report. Needs Playwright and Chromium."""

import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

import roughsql

DOCS = Path(__file__).parent
WIDTH = 980

if __name__ == "__main__":
    model = roughsql.mine(DOCS.parent / "examples" / "orders.parquet", target="returned")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page = browser.new_page(viewport={"width": WIDTH, "height": 800})
        page.set_content(model.render("html"))
        rules = page.locator("table.rules").bounding_box()
        top = {"x": 0, "y": 24, "width": WIDTH, "height": rules["y"] + rules["height"] - 8}
        page.screenshot(path=DOCS / "report.png", clip=top, full_page=True)
