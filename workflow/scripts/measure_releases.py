"""Measures OpenFHE's releases in alternation, and ships the runs that their chapter shows."""

from fhecast.pipeline.builds import run_builds
from fhecast.pipeline.report.shipping import ship_releases
from fhecast.plots.releases import folders
from fhecast.store.disk.paths import Workspace
from fhecast.store.runs import Run

releases = list(folders())
measured = run_builds(releases, Workspace.find(), "releases")
ship_releases(dict(zip(releases, map(Run.load, measured), strict=True)))
