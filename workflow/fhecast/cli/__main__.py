import gc
import sys

from fhecast.errors import InputError

# Imports and plans make many objects that all stay alive, so frequent collections find nothing.
gc.set_threshold(100_000)
# Ctrl-C during the imports prints no traceback either.
try:
    from fhecast.cli.main import main

    main()
except KeyboardInterrupt:
    sys.exit(130)
except InputError as error:  # of a library's record, which is read before any command
    print(f"Error: {error}", file=sys.stderr)
    sys.exit(2)
