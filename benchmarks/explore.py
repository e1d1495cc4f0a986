"""`tl.explore` in JupyterLab, in Chromium: `python -m benchmarks.explore [FOLDER]`.

It needs `pip install jupyterlab playwright` and a `chromium` on the path. It drags and types as a
user would, checks what the page and the kernel then hold, times a redraw from the key press to
the decoded picture, and leaves a screenshot of each widget in the folder.
"""

import json
import os
import secrets
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

WIDGETS = {
    "beta": "tl.explore(tl.Beta(3, 7))",
    "update": "tl.explore(tl.Beta(5, 5), successes=12, trials=18)",
    "counts": "tl.explore(tl.BetaBinomial(50, p=0.3, concentration=10))",
    "rating": "tl.explore(tl.OrderedLogit)",
    "shares": "tl.explore(tl.Dirichlet({'$5 to $9': 2, '<b>more</b>': 5, 'none': 3}))",
    "quadrature": "tl.explore(tl.Normal(0.3, 0.1), successes=12, trials=18)",
}
PRESSES = 20
REDRAW = """async (output, key) => {
    const picture = output.querySelector("img"), start = performance.now();
    const loaded = new Promise(done => picture.addEventListener("load", done, {once: true}));
    output.querySelector(".noUi-handle").dispatchEvent(new KeyboardEvent("keydown", {key}));
    await loaded;
    return performance.now() - start;
}"""


@contextmanager
def jupyter_lab(cells):
    """The address of a notebook, on a server that only this machine can reach."""
    with tempfile.TemporaryDirectory() as name:
        folder, token = Path(name), secrets.token_hex()
        blank = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
        notebook = {
            "cells": [blank | {"source": cell} for cell in cells],
            "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3"}},
            "nbformat": 4,
            "nbformat_minor": 4,
        }
        (folder / "explore.ipynb").write_text(json.dumps(notebook))
        places = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
        options = [
            "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--log-level=ERROR",
            "--expose-app-in-browser", "--LabApp.news_url=None",
            "--LabApp.extension_manager=readonly",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        ]  # fmt: skip
        server = subprocess.Popen(
            [sys.executable, "-m", "jupyterlab", *options],
            cwd=folder,
            env=os.environ | dict.fromkeys(places, name) | {"JUPYTER_TOKEN": token},
        )
        try:
            while not (found := [x for x in folder.glob("jpserver-*.json") if x.stat().st_size]):
                if server.poll() is not None:
                    sys.exit("JupyterLab did not start.")
                time.sleep(0.2)
            yield f"{json.loads(found[0].read_text())['url']}lab/tree/explore.ipynb?token={token}"
        finally:
            server.terminate()
            server.wait()


def run_cells(page, command="notebook:run-all-cells"):
    page.evaluate("command => window.jupyterapp.commands.execute(command)", command)


def use_by_hand(page, output):
    """Change the form, type, make a mistake and drag; then ask the kernel for `.value`."""
    output.scroll_into_view_if_needed()
    output.locator("select").select_option("mode, concentration")
    expect(output).to_contain_text("concentration")
    expect(box := output.locator("input[type=number]").last).to_have_value("10")
    for typed, answer in [("1", "above 2"), ("20", "Beta(5.5, 14.5)")]:
        box.fill(typed)
        box.press("Enter")
        expect(output).to_contain_text(answer)
    output.locator(".noUi-handle").first.hover()
    track = output.locator(".noUi-base").first.bounding_box()
    page.mouse.down()
    page.mouse.move(track["x"] + track["width"] / 2, track["y"], steps=25)
    page.mouse.up()
    expect(output).to_contain_text("Beta(10, 10)")
    page.locator(".jp-CodeCell .cm-content").last.click()
    run_cells(page, "notebook:run-cell")
    expect(page.locator(".jp-OutputArea-output").last).to_contain_text("Beta(10, 10): mean 0.5")


def main(folder):
    cells = [f"{name} = {call}\n{name}" for name, call in WIDGETS.items()]
    cells = ["import tallies as tl", *cells, "beta.value"]
    expect.set_options(timeout=60_000)
    with jupyter_lab(cells) as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1400, "height": 3400})
        page.goto(address)
        expect(page.get_by_text("| Idle")).to_be_visible()
        run_cells(page)
        outputs = page.locator(".jp-OutputArea-output:has(img)")
        expect(outputs).to_have_count(len(WIDGETS))
        for name, output in zip(WIDGETS, outputs.all(), strict=True):
            expect(output.locator(".noUi-handle").first).to_be_visible()
            keys = ["ArrowRight", "ArrowLeft"] * (PRESSES // 2)
            times = [output.evaluate(REDRAW, key) for key in keys]
            print(f"{name:12}{statistics.median(times):5.0f} ms, at most {max(times):.0f}")
            output.screenshot(path=folder / f"explore-{name}.png")
        use_by_hand(page, outputs.first)
        page.screenshot(path=folder / "explore-page.png")
        browser.close()


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else tempfile.mkdtemp()))
