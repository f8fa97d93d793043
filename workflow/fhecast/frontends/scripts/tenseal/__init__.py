"""Scripts written against TenSEAL."""

FEWER_THREADS = (
    "By itself TenSEAL takes every core, or the script's n_threads. Here it has no more than "
    "--threads, which is 1 unless you give it."
)
