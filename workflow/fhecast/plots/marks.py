"""What an output of a notebook holds. It says so in its metadata, under `CONTENT`."""

CONTENT = "fhecast_content"
MEASURED = "measured"  # measurements, perhaps among forecasts
FORECAST = "forecast"  # forecasts alone
OWN = "own"  # the user's programs alone, which reproduce nothing of a paper
ABSENT = "absent"  # a sentence in place of what the run lacks
BORROWED = "borrowed"  # the notice that the whole chapter is the reference run's
