"""The whole loop in a real browser, against the command in a process of its own."""

import resource
import signal
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect

from scd_hf import TargetExtractor, build_report, load_corpus
from scd_hf.report.checks.corrections_file import read_corrections

MARKUP = "<img src=x onerror=window.ran=1> &lt;img src=x&gt;"
REVIEWS = [f"😀 Guest {name} found the onion soup cold {MARKUP}" for name in "abcdefghijklmnopqrstuvwxyz"]
TARGETS = ("--input", "reviews.txt", "--labels", "labels.jsonl", "--model", "ready-fast", "--backend", "torch")
TARGETS += ("--input_format", "text")
CHECKS = ("--report", "r.html", "--labels", "my checks.csv")


@pytest.fixture
def start(browser, tmp_path):
    context, processes, addresses, requests, errors = browser.new_context(), [], [], [], []
    context.on("request", lambda request: requests.append(request.url))
    context.on("weberror", lambda error: errors.append(error.error.message))

    def run(flags):
        command = [sys.executable, "-m", "scd_hf.cli", "label", *flags]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        processes.append(subprocess.Popen(command, cwd=tmp_path, **pipes))
        addresses.append(processes[-1].stdout.readline().strip())
        page = context.new_page()
        page.goto(addresses[-1])
        press(page)
        return page, processes[-1]

    yield run
    context.close()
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


def test_label_kill_go_on_and_save(start, tmp_path):
    def stored():
        records = load_corpus(tmp_path / "labels.jsonl")
        return [[(target["text"], target["label"]) for target in targets] for targets in records["targets"]]

    def clear():
        press(page, *["ArrowDown", "Delete"] * page.locator("mark").count())

    (tmp_path / "reviews.txt").write_text("\n".join(REVIEWS))
    page, process = start(TARGETS)
    assert (
        page.locator("main > section").inner_text().count("<img") == 1 and page.evaluate("document.images.length") == 0
    )

    page.get_by_role("button", name="Save the model").click()
    expect(page.get_by_role("alert")).to_contain_text("nothing to save yet")
    clear()
    press(page, *["ArrowLeft"] * 15, *["ArrowRight"] * 5, " ", "Shift+ArrowRight", "3", "Enter")
    assert stored() == [[("onion soup", "POS")]] and not message(page)  # A notice ends with the next step.

    clear()
    word(page, "Guest").click()
    word(page, "Guest").click()
    word(page, "soup").click()
    word(page, "cold").drag_to(word(page, "onion"))
    word(page, "Guest").click()
    press(page, "3")
    word(page, "soup").click()
    page.get_by_role("button", name="neutral 2").click()
    press(page, "1", "u")
    marks = ["Guestpraise", "onion soup coldneutral"]
    assert page.locator("mark").all_text_contents() == marks
    word(page, "Guest").click()
    press(page, *["Shift+ArrowRight"] * 5)
    assert page.locator("mark").count() == 1
    press(page, *["Shift+ArrowLeft"] * 5)
    assert page.locator("mark").all_text_contents() == marks
    page.get_by_role("button", name="Remove").click()
    press(page)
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

    page, process = start(TARGETS)
    press(page, *["Enter"] * 8)
    expect(page.locator("#learning")).to_contain_text("learnt from 10 answers", timeout=120_000)
    press(page, *["Enter"] * 5)
    expect(page.locator("#verdict")).to_contain_text("too few")
    page.get_by_role("button", name="Save the model").press("Enter")
    expect(page.locator("#saved")).to_contain_text("--model labels-model", timeout=120_000)
    page.get_by_role("button", name="Save the model").click()
    deadline = time.monotonic() + 60
    while not (tmp_path / ".labels.jsonl.training").exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    process.send_signal(signal.SIGINT)
    assert len(process.communicate()[1].splitlines()) == 2 and process.returncode == 0  # The cut line, and the address.
    assert not (tmp_path / ".labels.jsonl.training").exists() and (tmp_path / "labels-model-2/config.json").exists()
    assert len(set(load_corpus(tmp_path / "labels.jsonl")["text"])) == len(stored()) == 15
    assert TargetExtractor(tmp_path / "labels-model", backend="torch")("The waiter was rude.")[0]["opinions"]


def sentence(page):
    return page.locator("#sentence").inner_text()


def message(page):
    return page.get_by_role("alert").inner_text()


def go_to(page, words):
    while words not in sentence(page):
        press(page, "Enter")


@pytest.fixture
def rows(tmp_path):
    def read(*columns):
        return [tuple(row[name] for name in columns) for row in read_corrections(tmp_path / "my checks.csv")]

    return read


def test_check_a_report_through_a_full_disk_and_a_kill(start, rows, report_page, lounge_reviews, tmp_path):
    page, process = start(CHECKS)
    page.get_by_role("button", name="Confirm").dblclick(delay=150)
    press(page)
    assert len(set(rows("review"))) == 1 and page.locator("#flag").inner_text() == "--corrections 'my checks.csv'"

    go_to(page, "wifi kept dropping")
    press(page, "m", *"coffee cold", "Enter", "ArrowDown", "x", "Enter")
    (moved, problem), rejected = rows("label", "problem")[-2:]
    assert moved == "NEG" and "coffee" in problem.lower() and rejected == ("", "")
    go_to(page, "Nobody cleaned")
    press(page, "c", *"Dirty tables")
    page.get_by_role("option", name="add it as a new problem").click()
    expect(page.get_by_role("dialog")).to_contain_text("Which topic does “Dirty tables” belong to?")
    press(page, *"Cleaning", "Enter")

    shown, before = sentence(page), rows("text")
    unlimited = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (50, unlimited[1]))
    press(page, "Enter")
    assert "Not saved" in message(page) and sentence(page) == shown and rows("text") == before
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, unlimited)
    press(page, "Enter")
    assert rows("text", "topic", "problem")[-1] == (shown, "Cleaning", "Dirty tables") and not message(page)

    shown, before = sentence(page), rows("text")
    process.kill()
    process.wait()
    press(page, "Enter")
    assert "has stopped" in message(page) and rows("text") == before
    page, process = start(CHECKS)
    assert sentence(page) == shown
    while int(page.locator("#enough").inner_text().split()[0]) < 30:
        press(page, *(["c", *"dirty", "Enter"] if "Nobody cleaned" in sentence(page) else []), "Enter")
    process.send_signal(signal.SIGINT)
    assert len(process.communicate()[1].splitlines()) == 1 and process.returncode == 0
    report = build_report(lounge_reviews, topic_model="none", corrections=tmp_path / "my checks.csv")
    assert report.checks.estimate("problem", "NEG", "Dirty tables")["estimate_high"] > 30


def test_two_tabs_undo_skip_and_reload(start, rows, report_page):
    one, _ = start(CHECKS)
    press(one, "Enter")
    go_to(one, "staff were kind")
    earlier, shared = rows("text"), sentence(one)

    def labels():
        return [label for (label,) in rows("label")[len(earlier) :]]

    press(one, "Enter")
    other = one.context.new_page()
    other.goto(one.url)
    press(other, "b", "x", "Enter")
    assert labels() == ["", "POS"]
    press(one, "u")
    assert (
        "Not undone" in message(one)
        and sentence(one) == shared
        and "not counted" in one.locator("#points").inner_text()
    )
    press(one, "u")
    assert rows("text") == earlier

    press(other, "s", "k")
    skipped = sentence(other)
    other.reload()
    press(other)
    assert sentence(other) == skipped and other.locator("#skipped").inner_text().startswith("Skipped: 1")

    press(one, "Enter")
    press(other, "b")
    press(one, "b", "ArrowDown", "x", "Enter")
    press(other, "x", "Enter")
    assert "Not saved" in message(other) and labels() == ["NEG", ""]
    assert "not counted" in other.locator("#points li").nth(1).inner_text()
    press(one, "u")
    assert labels() == ["NEG", "POS"] and "not counted" not in one.locator("#points").inner_text()


def test_undo_takes_back_the_answer_that_the_user_means(start, rows, report_page):
    def answered():
        return list(dict.fromkeys(rows("review", "probability")))

    page, _ = start(CHECKS)
    press(page, "Enter", "Enter", "Enter", "Enter")
    first, second, third, fourth = answered()

    press(page, "b", "b")
    shown = sentence(page)
    page.reload()
    press(page, "u")
    assert answered() == [first, second, fourth] and sentence(page) == shown
    press(page, "Enter", "b", "Enter", "u")  # An Enter that changed nothing is a step, too.
    assert answered() == [first, second, fourth, third] and "had saved nothing" in message(page)
    press(page, "Enter")

    before, points = rows("text"), page.locator("#points").inner_text()
    press(page, "c", *"no reason given", "Enter")
    page.reload()
    press(page)
    assert "No reason given" in page.locator("#points").inner_text()
    press(page, "u")
    assert rows("text") == before and page.locator("#points").inner_text() == points

    shown = sentence(page)
    for path, arrives in (("answer", False), ("answer", True), ("next", True)):
        page.route(f"**/{path}", lambda route, _, arrives=arrives: (arrives and route.fetch(), route.abort()), times=1)
        press(page, "Enter")
        assert "has stopped" in message(page) and (rows("text") != before) == arrives
        press(page, "u")
        assert rows("text") == before and sentence(page) == shown

    press(page, "Enter")
    page.route("**/card", lambda route: route.abort(), times=1)
    press(page, "u", "u")
    assert rows("text") == before and sentence(page) == shown

    other = page.context.new_page()
    other.goto(page.url)
    press(other, "Enter")
    press(page, "b")
    press(other, "b", "c", "Enter", "Enter")
    changed = rows("text", "label")
    press(page, "Enter")
    assert "Not saved" in message(page)
    press(page, "u")
    assert rows("text", "label") == changed


def test_on_a_phone_the_sentence_and_any_message_are_in_view(start, tmp_path):
    records = []
    for number in range(5):
        points = [f"thing {number}{letter} was broken" for letter in "abcdefghi"]
        text = f"{'We came a long way to be here, ' * 15}at last. The {', '.join(points)}."
        spans = [{"start": text.index(one), "end": text.index(one) + len(one), "label": "NEG"} for one in points]
        records.append({"text": text, "targets": [], "statements": spans})
    build_report(records, topic_model="none").save(tmp_path / "r.html")
    page, process = start(CHECKS)
    page.set_viewport_size({"width": 360, "height": 640})

    for _ in range(4):
        page.mouse.wheel(0, 600)
        page.wait_for_function("() => scrollY > 0")
        page.get_by_role("button", name="Confirm").click()
        press(page)
        assert 0 <= page.locator("#sentence").bounding_box()["y"] < page.locator("#controls").bounding_box()["y"] - 100
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    process.kill()
    process.wait()
    page.get_by_role("button", name="Confirm").click()
    expect(page.get_by_role("alert")).to_contain_text("has stopped")
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
