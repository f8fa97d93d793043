from fhecast.model.features import ROUTINES  # noqa: F401
