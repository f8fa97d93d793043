from fhecast.pipeline.planning.downloads import collecting_downloads, store_downloads
from fhecast.store.disk.paths import Workspace
from support.hardware import write
from support.workflow import tree


def test_what_planning_fetches_reaches_the_cache_only_when_it_is_stored(workspace):
    cache = write(workspace / "data/cache", {"set/sound": "a", "set/damaged": "b"})
    before = tree(workspace)
    with collecting_downloads(Workspace(workspace)) as downloads:
        seen = Workspace.find().cache
        assert (seen / "set/sound").read_text() == "a\n"
        (seen / "set/damaged").unlink()
        write(seen, {"set/damaged": "c", "other/new": "d"})
    assert tree(workspace) == before
    store_downloads(downloads, Workspace(workspace))
    held = {path.name: path.read_text().strip() for path in cache.glob("*/*")}
    assert held == {"sound": "a", "damaged": "c", "damaged.kept": "b", "new": "d"}
