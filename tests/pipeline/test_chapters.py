import pytest

from fhecast.pipeline.report.chapters import notebooks, with_book_links
from support.book import sound_pages


@pytest.mark.parametrize(
    ("written", "page", "run", "built"),
    [
        ("01_primitives.ipynb#Levels", "index", 0, "primitives.ipynb#levels"),
        ("https://example.org/A#B", "index", 0, "https://example.org/A#B"),
        ("01_primitives.ipynb", "run-2/index", 1, "../run-2/primitives.ipynb"),
        ("08_published.ipynb", "run-2/index", 1, "../published.ipynb"),
        ("../book/manual/t2.md", "run-2/libraries", 1, "../manual/t2.md"),
        ("../../notebooks/00_findings.ipynb", "manual/papers.md", 0, "../index.ipynb"),
    ],
)
def test_a_link_of_the_checkout_becomes_the_books(written, page, run, built):
    assert with_book_links(f"[x]({written})", page, run) == f"[x]({built})"


def test_a_link_follows_its_page_or_becomes_text_where_the_book_lacks_it():
    written = "[a](03_programs.ipynb#Gone), [b\nc](06_model.ipynb), [d](../book/manual/t2.md#x)"
    assert with_book_links(written, "profile", 0, {"programs": "index"}) == (
        "[a](index.ipynb), b\nc, d"
    )


def test_a_second_run_repeats_no_shared_chapter():
    assert set(notebooks(True)) - set(notebooks(False)) == {
        "08_published",
        "09_explore",
        "14_machines",
        "19_releases",
    }


@pytest.mark.parametrize(
    "flaw",
    [
        '<a href="gone.html">',
        '<a href="index.html#gone">',
        '<img src="gone.svg">',
        '<script src="https://example.org/x.js">',
        "<style>@import url(//example.org/x.css)</style>",
        "<pre>Traceback (most recent call last)</pre>",
    ],
)
def test_the_books_check_finds_each_flaw(workspace, flaw):
    page = workspace / "book/_build/html/index.html"
    page.parent.mkdir(parents=True)
    page.write_text('<a id="here" href="#here">')
    assert list(sound_pages(workspace)) == ["index"]
    page.write_text(flaw)
    with pytest.raises(AssertionError):
        sound_pages(workspace)
