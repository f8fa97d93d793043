import re
from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

# What a style sheet loads, and the fonts and images of a figure.
OUTSIDE = re.compile(r"""(url\(|@import\s|<(image|use)[^>]*href=)\s*["']?(https?:)?//""")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.path, self.text, self.links, self.requests, self.ids = path, "", [], [], set()
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        for name, value in attributes:
            if name in ("href", "src") and value:
                (self.links if tag == "a" else self.requests).append(value)
            elif name == "id":
                self.ids.add(value)

    def handle_data(self, data):
        self.text += data


def sound_pages(workspace):
    """The book's pages by name, once they are found whole and free of outside requests."""
    html = workspace / "book" / "_build" / "html"
    found = {path: Page(path) for path in html.rglob("*.html") if "_static" not in path.parts}
    for path, page in found.items():
        assert not [url for url in page.requests if urlsplit(url).netloc], path
        for url in map(urlsplit, page.links + page.requests):
            if not url.scheme:
                target = (path.parent / unquote(url.path)).resolve() if url.path else path
                assert target.exists(), (path, url)
                assert target.stat().st_size or target.suffix == ".js", (path, url)
                assert "_downloads" not in target.parts, (path, url)
                assert not url.fragment or unquote(url.fragment) in found[target].ids, (path, url)
        for flaw in ("Traceback", "Warning:", "THEBE", str(workspace)):
            assert flaw not in page.text, (path, flaw)
        assert not re.search(r"\bnan\b", page.text), path
    for path in (*html.rglob("*.css"), *html.rglob("*.svg"), *found):
        assert not OUTSIDE.search(path.read_text()), path
    return {str(path.relative_to(html).with_suffix("")): page for path, page in found.items()}
