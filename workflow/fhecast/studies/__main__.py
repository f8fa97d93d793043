import sys

# The import is inside, so that Ctrl-C during it prints no traceback either.
try:
    from fhecast.studies.steps import run_step

    run_step(*sys.argv[1:])
except KeyboardInterrupt:
    sys.exit(130)
