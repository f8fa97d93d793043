import re
from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.path, self.text, self.links, self.requests = path, "", [], []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        for name, value in attributes:
            if name in ("href", "src") and value:
                (self.links if tag == "a" else self.requests).append(value)

    def handle_data(self, data):
        self.text += data


def sound_pages(workspace):
    """The book's pages by name, once they are found whole and free of outside requests."""
    html = workspace / "book" / "_build" / "html"
    paths = [path for path in html.rglob("*.html") if "_static" not in path.parts]
    pages = {str(path.relative_to(html).with_suffix("")): Page(path) for path in paths}
    for name, page in pages.items():
        assert not [url for url in page.requests if urlsplit(url).netloc], name
        for url in map(urlsplit, page.links + page.requests):
            if url.path and not url.scheme:
                assert (page.path.parent / unquote(url.path)).exists(), (name, url.path)
        for flaw in ("Traceback", "Warning:", str(workspace)):
            assert flaw not in page.text, (name, flaw)
        assert not re.search(r"\bnan\b", page.text), name
    return pages
