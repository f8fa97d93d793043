import sys

# Ctrl-C during the imports prints no traceback either.
try:
    from fhecast.cli.main import main

    main()
except KeyboardInterrupt:
    sys.exit(130)
