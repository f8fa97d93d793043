"""A half: the files that a rehearsed script wrote, as one zip file.

It has a manifest, the files in pieces, and records that only the script's library reads.
"""

# In a rehearsal's scratch folder: the halves that it may read, and its own.
OFFERED, WRITTEN = "halves.json", "half.zip"
MANIFEST = "manifest.json"
MOST_BYTES = 1 << 29  # of all that are kept
