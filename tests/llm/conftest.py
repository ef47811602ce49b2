import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from scd_hf import build_report
from scd_hf.llm import trial

# What the stand-in for a model knows: a word, and the point that a statement with it makes.
POINTS = {
    "late": ("Delivery", "Parcels come late", "problems"),
    "crushed": ("Delivery", "Boxes are crushed", "problems"),
    "twice": ("Billing", "Cards are charged twice", "problems"),
    "leaked": ("Privacy", "Passwords were leaked", "problems"),
    "kind": ("Support", "Agents are kind", "praise"),
}


class Model:
    """Answers the product's prompts by looking for words."""

    def __call__(self, prompt):
        return json.dumps(getattr(self, self.kind(prompt))(prompt))

    @staticmethod
    def kind(prompt):
        if "rented bicycles" in prompt:
            return "trial"
        return {"Write": "codebook", "Sort": "placing", "Check": "signals"}[prompt.split()[0]]

    @staticmethod
    def statements(prompt):
        return dict(re.findall(r"\[(\d+) [A-Z]+: (.*?)\]", prompt))

    @staticmethod
    def numbers(prompt):
        lines = prompt.partition("\nLIST\n")[2].partition("\nREVIEWS\n")[0]
        return {name: int(n) for n, name in re.findall(r"^ *(\d+) (?:NEG |POS )?([^:(\n]*[^:(\s])", lines, re.M)}

    def trial(self, prompt):
        numbers = self.numbers(prompt)
        return {"placed": {n: numbers[trial.STATEMENTS[text].problem] for n, text in self.statements(prompt).items()}}

    def codebook(self, prompt):
        topics = {}
        for word, (topic, name, side) in POINTS.items():
            if examples := [int(n) for n in re.findall(rf"^(\d+) .*{word}", prompt, re.M)]:
                entry = topics.setdefault(topic, {"name": topic, "description": f"all about {topic}"})
                entry.setdefault(side, []).append({"name": name, "description": word, "examples": examples[:6]})
        return {"topics": list(topics.values())}

    def placing(self, prompt):
        numbers, statements = self.numbers(prompt), self.statements(prompt)

        def choice(text):
            points = [point for word, point in POINTS.items() if word in text]
            rows = [numbers.get(name) or numbers.get(topic, "other") for topic, name, _ in points]
            return rows or ("verdict" if "Awful" in text else "none" if "Monday" in text else "other")

        placed = {n: choice(text) for n, text in statements.items()}
        return {"placed": placed, "reversed": [int(n) for n, text in statements.items() if "Oh great" in text]}

    def signals(self, prompt):
        return {"confirmed": {n: "killing me" not in text for n, text in self.statements(prompt).items()}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        server.requests.append({"body": body, "headers": headers})
        prompt = body["messages"][-1]["content"]
        server.current.body = body
        answer = server.instead(prompt)
        answer = server.model(prompt) if answer is None else answer
        if isinstance(answer, str):
            choice = {"index": 0, "message": {"role": "assistant", "content": answer}, "finish_reason": "stop"}
            answer = 200, {"choices": [choice], "usage": {"total_tokens": 10}}
        status, content, *headers = answer
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        kind = "text/html" if isinstance(content, bytes) else "application/json"
        for name, value in {"Content-Type": kind, "Content-Length": len(data), **dict(*headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    """`instead(prompt)` may return a text, or a status with a body and headers. With `None`, the model answers."""

    block_on_close = False

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests, self.model, self.instead = [], Model(), lambda prompt: None
        self.current, self.ended = threading.local(), threading.Event()
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}/v1"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def prompts(self, kind=None):
        prompts = (request["body"]["messages"][-1]["content"] for request in self.requests)
        return [prompt for prompt in prompts if kind in (None, self.model.kind(prompt))]

    def on(self, kind, answer):
        self.instead = lambda prompt: answer(prompt) if self.model.kind(prompt) == kind else None

    def stop(self):
        self.ended.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A client that has gone is no fault of the server's."""


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    monkeypatch.setenv("SCD_HF_CACHE", str(tmp_path / "cache"))
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def server():
    yield (server := Server())
    server.stop()


@pytest.fixture
def other_server():
    yield (server := Server())
    server.stop()


@pytest.fixture(scope="session")
def review():
    def make(marked, **columns):
        """A tagged record from a text such as "We waited. <NEG It was late>." """
        record = {"text": "", "targets": [], "statements": [], "signals": []}
        for plain, label, words in re.findall(r"(.*?)(?:<([A-Z]{3,}) (.*?)>(?!\w)|\Z)", marked, re.S):
            start = len(record["text"] + plain)
            record["text"] += plain + words
            span = {"start": start, "end": start + len(words), "text": words, "label": label, "score": 0.9}
            if label:
                record[{"NEG": "statements", "POS": "statements", "NEU": "targets"}.get(label, "signals")].append(span)
        return record | columns

    return make


@pytest.fixture(scope="session")
def orders(review):
    """120 reviews: 60 of late parcels, 30 of crushed boxes, 20 of double charges and 10 of kind agents."""
    points = {
        "NEG The parcel came late": 60,
        "NEG The box was crushed": 30,
        "NEG My card was charged twice": 20,
        "POS The agent was kind": 10,
    }
    texts = [point for point, count in points.items() for _ in range(count)]
    return [review(f"This was order {number}. <{text}>.") for number, text in enumerate(texts)]


@pytest.fixture
def report(server):
    return lambda records, **flags: build_report(records, topic_model="none", llm="big", llm_url=server.url, **flags)


@pytest.fixture
def arguments(server, tmp_path):
    def make(records, llm=True):
        (tmp_path / "in.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
        files = ["--input", tmp_path / "in.jsonl", "--output", tmp_path / "r.html"]
        model = ["--llm", "big", "--llm_url", server.url] if llm else []
        return ["report", "--tagged", "--model", "unused", "--topic_model", "none", *files, *model]

    return make


@pytest.fixture
def fails(cli, arguments, orders, tmp_path):
    """Runs the command, which must end in one line and without a page, and returns that line."""

    def run(*flags, records=orders, llm=True):
        code, _, errors = cli(*arguments(records, llm), *flags)
        assert code == 1 and not (tmp_path / "r.html").exists()
        assert errors.startswith("scd-hf: error:") and errors.count("\n") == 1, errors
        return errors

    return run


@pytest.fixture(scope="session")
def counts():
    return lambda report: dict(report.tables["problems"][["problem", "reviews"]].to_numpy())
