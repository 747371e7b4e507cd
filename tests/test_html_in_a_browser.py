import html
import json
import os
import re
import shutil

import pytest
from support import spawn

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
FLAGS = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"

# The report is driven from a page around it, so that its own content security policy stays in force.
DRIVER = """<iframe src="report.html" width="1000" height="800"></iframe><pre></pre><script>
document.querySelector("iframe").onload = (event) => {
  const page = event.target.contentDocument, seen = {};
  const shown = () => [...page.querySelectorAll("article")].filter((node) => node.checkVisibility()).length;
  seen.all = shown();
  page.querySelector("[name=level][value=wire]").click();
  seen.withoutWire = shown();
  page.querySelector("[name=level][value=wire]").click();
  page.dispatchEvent(new KeyboardEvent("keydown", { key: "/" }));
  page.activeElement.value = "COUPON reused";
  page.activeElement.dispatchEvent(new Event("input", { bubbles: true }));
  seen.searched = page.querySelector("output").textContent;
  seen.numbers = [...page.querySelectorAll(".numbers li")].map((cell) => cell.className);
  seen.background = getComputedStyle(page.body).backgroundColor;
  seen.loaded = event.target.contentWindow.performance.getEntriesByType("resource").length;
  document.querySelector("pre").textContent = JSON.stringify(seen);
};</script>"""


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
@pytest.mark.parametrize(
    ("scheme", "background"), [(1, "rgb(246, 247, 249)"), (0, "rgb(13, 17, 23)")], ids=["light", "dark"]
)
def test_filters_search_and_the_number_line(shop, tmp_path, scheme, background):
    shop.order('bool coupon = 1; reserved 2; reserved "note"; bool gift = 4; reserved 5 to 9;')
    shop.run("--report", "html=report.html").expect(1)
    flags = [
        *FLAGS.split(),
        f"--user-data-dir={tmp_path / 'profile'}",
        f"--blink-settings=preferredColorScheme={scheme}",
    ]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    page = shop.write("driver.html", DRIVER).as_uri()
    dom = spawn(CHROMIUM, *flags, "--allow-file-access-from-files", "--dump-dom", page, timeout=120).out
    assert json.loads(html.unescape(re.search(r"<pre>(.+?)</pre>", dom)[1])) == {
        "all": 4,
        "withoutWire": 3,
        "searched": "1 of 4 shown",
        "numbers": ["conflict", "retired", "free", "live", "reserved"],
        "background": background,
        "loaded": 0,
    }
