"""What the layers below know of the machine-learning study."""

from fhecast.papers.ml.findings import Learning
from fhecast.store.papers import Paper

PAPER = Paper(findings=Learning)
