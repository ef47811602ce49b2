"""The whole loop in a real browser, against the command in a process of its own."""

import subprocess
import sys

import pytest
from playwright.sync_api import expect

from scd_hf import TargetExtractor, load_corpus

MARKUP = "<img src=x onerror=window.ran=1>"
REVIEWS = [f"😀 Guest {name} found the onion soup cold {MARKUP}" for name in "abcdefghijklmnopqrstuvwxyz"]


@pytest.fixture
def start(browser, tmp_path):
    (tmp_path / "reviews.txt").write_text("\n".join(REVIEWS))
    command = [sys.executable, "-m", "scd_hf.cli", "label", "--input", "reviews.txt", "--labels", "labels.jsonl"]
    page, processes, addresses, requests, errors = browser.new_page(), [], [], [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error.message))

    def run():
        flags = ["--model", "ready-fast", "--backend", "torch"]
        processes.append(subprocess.Popen([*command, *flags], cwd=tmp_path, stdout=subprocess.PIPE, text=True))
        addresses.append(processes[-1].stdout.readline().strip())
        page.goto(addresses[-1])
        page.locator(".cursor").wait_for()
        return page, processes[-1]

    yield run
    page.close()
    for process in processes:
        process.kill()
        process.communicate()
    assert errors == [] and all(url.startswith(tuple(addresses)) for url in requests)


def press(page, *keys):
    for key in keys:
        page.wait_for_selector("body[aria-busy=false]")
        page.keyboard.press(key)
    page.wait_for_selector("body[aria-busy=false]")


def word(page, text):
    return page.locator(".word").get_by_text(text, exact=True)


def test_label_kill_go_on_and_save(start, cli, tmp_path):
    def stored():
        records = load_corpus(tmp_path / "labels.jsonl")
        return [[(target["text"], target["label"]) for target in targets] for targets in records["targets"]]

    def clear():
        press(page, *["ArrowDown", "Delete"] * page.locator("mark").count())

    page, process = start()
    assert MARKUP in page.locator("main").inner_text() and page.evaluate("document.images.length") == 0

    clear()
    press(page, *["ArrowLeft"] * 9, *["ArrowRight"] * 5, " ", "Shift+ArrowRight", "3", "Enter")
    assert stored() == [[("onion soup", "POS")]]

    clear()
    word(page, "Guest").click()
    word(page, "Guest").click()
    word(page, "soup").click()
    word(page, "cold").drag_to(word(page, "onion"))
    press(page, "2", "1", "u")
    page.get_by_role("button", name="Accept").click()
    press(page)
    assert stored()[1:] == [[("onion soup cold", "NEU")]]

    second = load_corpus(tmp_path / "labels.jsonl")["text"][1]
    press(page, "s", "u", "u")
    assert len(stored()) == 1 and second.startswith(page.locator("#sentence").inner_text()[:12])
    press(page, "Shift+ArrowLeft", "Enter", "b", "b", "1", "Enter")
    assert stored() == [[("onion soup", "NEG")], [("onion soup", "NEU")]]

    process.kill()
    process.wait()
    shown = page.locator("#sentence").inner_text()
    press(page, "Enter")
    assert "has stopped" in page.get_by_role("alert").inner_text() and page.locator("#sentence").inner_text() == shown
    with (tmp_path / "labels.jsonl").open("a") as file:
        file.write('{"text": "half')

    page, process = start()
    press(page, *["Enter"] * 8)
    expect(page.locator("#learning")).to_contain_text("learnt from 10 answers", timeout=120_000)
    press(page, *["Enter"] * 5)
    expect(page.locator("#verdict")).to_contain_text("too few")
    page.get_by_role("button", name="Save the model").press("Enter")
    expect(page.locator("#saved")).to_contain_text("--model labels-model", timeout=120_000)
    assert len(set(load_corpus(tmp_path / "labels.jsonl")["text"])) == len(stored()) == 15
    assert TargetExtractor(tmp_path / "labels-model", backend="torch")("The waiter was rude.")[0]["opinions"]
    process.terminate()
    assert process.wait() == 0
