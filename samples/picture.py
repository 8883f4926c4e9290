"""Makes docs/report.png from the invented archive. Needs Chromium.

python samples/picture.py
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import invent
from playwright.sync_api import sync_playwright

PICTURE = Path(__file__).parents[1] / "docs" / "report.png"

with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    invent.write_archive(Path(folder, "archive.zip"))
    for command in ("extract archive.zip --output town-desk", "report town-desk --output a.html"):
        subprocess.run(
            [sys.executable, "-m", "kpe_spark", *command.split()], cwd=folder, check=True
        )
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1200, "height": 860})
    page.goto(Path(folder, "a.html").as_uri())
    page.wait_for_selector("body[data-drawn]")
    page.wait_for_timeout(500)
    page.screenshot(path=PICTURE)
