from fhecast.api.tuning import Demands, parse_size, tune_program  # noqa: F401
