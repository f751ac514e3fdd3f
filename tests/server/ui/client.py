"""Just enough of a browser for what needs no script: cookies, redirects and forms."""

from dataclasses import dataclass
from html.parser import HTMLParser
from http.client import HTTPConnection, HTTPMessage
from http.cookies import SimpleCookie
from urllib.parse import urlencode


class _Reader(HTMLParser):
    def __init__(self):
        super().__init__()
        self.tags, self.words, self.forms, self._open = [], [], [], None

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        is_unticked = attrs.get("type") == "checkbox" and "checked" not in attrs
        self.tags.append((tag, attrs))
        if tag == "form":
            self.forms.append((attrs.get("action", ""), {}))
        elif tag in ("select", "textarea"):
            self._open = (tag, attrs["name"])
        elif tag == "option" and self._open:
            if "selected" in attrs or self._open[1] not in self.forms[-1][1]:
                self.forms[-1][1][self._open[1]] = attrs.get("value", "")
        elif tag == "input" and "name" in attrs and not is_unticked:
            self.forms[-1][1][attrs["name"]] = attrs.get("value") or ""

    def handle_endtag(self, tag):
        self._open = None if tag in ("select", "textarea") else self._open

    def handle_data(self, data):
        self.words.append(data)
        if self._open and self._open[0] == "textarea":
            self.forms[-1][1][self._open[1]] = data.removeprefix("\n")


@dataclass
class Seen:
    status: int
    headers: HTTPMessage
    html: str
    path: str

    def __post_init__(self):
        reader = _Reader()
        reader.feed(self.html)
        self.tags, self.forms = reader.tags, reader.forms
        self.text = " ".join("".join(reader.words).split())

    @property
    def rows(self):
        return sum("data-row" in attrs for _, attrs in self.tags)

    def has_form(self, action):
        return any(action in target for target, _ in self.forms)


class Client:
    def __init__(self, port, prefix=""):
        self.port, self.prefix, self.cookies = port, prefix, {}

    def ask(self, method, path, body=None, **headers):
        sent = {"Cookie": "; ".join(f"{name}={value}" for name, value in self.cookies.items())}
        sent |= {"Content-Type": "application/x-www-form-urlencoded"} if body else {}
        sent |= {name.replace("_", "-"): value for name, value in headers.items()}
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        connection.request(method, path, body, sent)
        answer = connection.getresponse()
        seen = Seen(answer.status, answer.headers, answer.read().decode(), path)
        connection.close()
        for line in answer.headers.get_all("Set-Cookie", ()):
            self.cookies |= {name: part.value for name, part in SimpleCookie(line).items()}
        return self.ask("GET", answer.headers["Location"]) if seen.status == 303 else seen

    def get(self, path, **headers):
        return self.ask("GET", self.prefix + path, **headers)

    def send(self, page, action, changes=None, number=0, **headers):
        """Submit one of a page's forms. A change to None leaves that field out."""
        target, values = [form for form in page.forms if action in form[0]][number]
        values = {k: v for k, v in (values | (changes or {})).items() if v is not None}
        body = urlencode({name: value.replace("\n", "\r\n") for name, value in values.items()})
        return self.ask("POST", target, body, **headers)
