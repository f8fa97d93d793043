"""What runs inside a TenSEAL script's own process.

TenSEAL takes no insecure ring and makes keys with every context, so it cannot be rehearsed in a
small ring. SEAL can. A rehearsal keeps TenSEAL's Python, and replaces its compiled classes with
ours, which make the same calls to SEAL. tests/frontends/scripts/tenseal holds them to the library.
"""
