import sys

from fhecast.errors import InputError

# Ctrl-C during the imports prints no traceback either.
try:
    from fhecast.cli.main import main

    main()
except KeyboardInterrupt:
    sys.exit(130)
except InputError as error:  # of a library's record, which is read before any command
    print(f"Error: {error}", file=sys.stderr)
    sys.exit(2)
