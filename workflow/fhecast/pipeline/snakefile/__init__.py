"""What the Snakefile calls: its plan, the files of its rules, and its handlers."""

from fhecast.store.readers.documents import speed_up_jsonschema

speed_up_jsonschema()  # before `validate`, or any module here, imports it
