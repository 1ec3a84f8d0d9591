"""Remakes the README's picture, docs/report.png, from the page that `make demo` writes."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "build" / "demo.html"
PICTURE = ROOT / "docs" / "report.png"
SIZE = "1000,898"
# The whole page is several screens long, so the picture has its summary and its chart of the gears.
EXCERPT = "<style>#findings, #convert, #sizes { display: none }</style>"
FLAGS = [
    "--headless",
    # The sandbox cannot start as root, or in most containers.
    "--no-sandbox",
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--hide-scrollbars",
    "--disable-lcd-text",
]
# Or Chromium would talk to the machine's desktop services.
NO_DESKTOP = ["DBUS_SYSTEM_BUS_ADDRESS=disabled:", "DBUS_SESSION_BUS_ADDRESS=disabled:"]


def main() -> None:
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if browser is None:
        sys.exit("this needs Chromium; run: scripts/install-packages.sh browser")
    if not PAGE.exists():
        sys.exit(f"{PAGE} is missing; run: make demo")
    with tempfile.TemporaryDirectory() as folder:
        page, picture = Path(folder) / "page.html", Path(folder) / "page.png"
        page.write_text(PAGE.read_text(encoding="utf-8") + EXCERPT, encoding="utf-8")
        flags = [f"--user-data-dir={folder}", f"--window-size={SIZE}", f"--screenshot={picture}"]
        command = ["env", *NO_DESKTOP, browser, *FLAGS, *flags, page.as_uri()]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
        if not picture.exists():
            sys.exit(f"Chromium made no picture:\n{done.stderr}")
        shutil.copyfile(picture, PICTURE)
    print("wrote", PICTURE)


if __name__ == "__main__":
    main()
