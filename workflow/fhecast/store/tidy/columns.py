"""Every column of the tidy tables, with its type, its unit and its meaning."""

from typing import NamedTuple


class Column(NamedTuple):
    dtype: type
    meaning: str
    unit: str = ""

    def dtype_with(self, has_gaps: bool) -> type:
        """In a DataFrame, where neither whole numbers nor Booleans can be missing."""
        if self.dtype is bool:
            return object if has_gaps else bool
        if self.dtype is int:
            return float if has_gaps else int
        return object if self.dtype is dict else self.dtype


# Of a job, whether it ran or was only planned. An outside command has no parameters.
SETTING = {
    "job": Column(str, "The name of the job's file"),
    "backend": Column(str, "The library and scheme"),
    "threads": Column(int, "The threads that it was given"),
    "parameters": Column(str, "The parameter set, in words"),
    "log_n": Column(int, "The ring dimension's logarithm, to base 2"),
    "depth": Column(int, "The multiplicative depth that the parameters allow", "levels"),
    "slots": Column(int, "The values in one ciphertext"),
    "scale_bits": Column(int, "The size of each prime but the first", "bits"),
    "first_bits": Column(int, "The size of the first prime", "bits"),
    "digits": Column(int, "The digits of a key switch"),
    "moduli": Column(str, "The primes, digits, scaling and level budget, in words"),
    "security": Column(int, "The security that was asked for, or 0", "bits"),
    "secure_bits": Column(int, "The security of its weakest context; empty if none", "bits"),
    "insecure": Column(bool, "Whether that is below every standard level"),
    "security_label": Column(str, "That security, in words"),
}
# Of a job that ran. A forecast has a run, a machine and a status.
ORIGIN = {
    "run": Column(str, "The name of the run's folder"),
    "machine": Column(str, "The name of the machine"),
    "experiment": Column(str, "The paper's experiment, whose cases are its phases"),
    "library": Column(str, "The library's name"),
    "library_version": Column(str, "Its version"),
    "library_build": Column(str, "A hash of its environment"),
    "started": Column(str, "When the job began, in ISO 8601"),
    "sitting": Column(str, "A key that jobs share if they were measured in alternation"),
    "status": Column(str, "The job's: ok, wrong or failed; or forecast, if it did not run"),
    "failure": Column(str, "As much of the cause as may be published"),
    "measured": Column(bool, "False for a forecast"),
}
# What a case is.
TASK = {
    "program": Column(str, "A built-in program's name, or the stored name of the user's"),
    "name": Column(str, "A short name, with what tells the program's cases apart"),
    "suite": Column(str, "The folder of a built-in program, or `own`"),
    "summary": Column(str, "What a built-in program computes"),
    "kind": Column(str, "primitive, program, script, command, setup or phase"),
    "size": Column(int, "The program's own measure of its inputs"),
    "arguments": Column(str, "A kernel's own arguments, as NAME=VALUE"),
    "comparison": Column(str, "A key that the variants which are compared share"),
    "is_baseline": Column(bool, "Whether it is the baseline of that comparison"),
    "level": Column(int, "The level that a primitive ran at"),
    "at_top": Column(bool, "False for a primitive below the highest level"),
    "keep_levels": Column(bool, "Whether levels that it does not need were kept"),
    "data_file": Column(str, "The numbered name of the user's data"),
    "domain": Column(str, "Of typed values: integer, real, or words of so many bits"),
    "word_bits": Column(float, "The width of the words that it ran in", "bits"),
    "product_depth": Column(float, "Its longest chain of products, on BFV and BGV", "levels"),
    "degree": Column(float, "The degree of its polynomial approximation"),
    "adder": Column(str, "The adder of an emulated program on gates"),
    "hides_branches": Column(bool, "Whether the server learnt no branch's direction"),
    "rotation_keys": Column(int, "The rotation keys that it needs"),
    "synthetic_inputs": Column(bool, "Whether its inputs were generated"),
    "reduced": Column(bool, "Whether it ran below its full size"),
    "is_private": Column(bool, "Whether the program or its inputs are the user's"),
    "profiled": Column(bool, "Whether it had a pass beside the timing"),
}
# How a case came out, whichever sample one looks at.
CHECK = {
    "correct": Column(bool, "Whether its answer was right; empty if nothing checks it"),
    "max_error": Column(float, "The largest error of an output"),
    "tolerance": Column(float, "The largest error that is allowed"),
    "approximation_error": Column(float, "The error of its polynomials, without encryption"),
    "answer": Column(dict, "What the decrypted result means"),
    "exact_answer": Column(dict, "The same, by the exact function"),
    "peak_bytes": Column(float, "The worker's peak memory", "B"),
    "forecast_bytes": Column(
        float, "That peak, as forecast from the plan when the run was made", "B"
    ),
}
# Of one call: a sample's own, or the median of a case's. A wrong answer leaves them empty.
COST = {
    "seconds": Column(float, "The time as measured", "s"),
    "cpu_seconds": Column(float, "The CPU time of all threads", "s"),
    "joules": Column(float, "The package's energy, where there is a meter", "J"),
}
STATISTICS = {
    "samples": Column(int, "The timed samples"),
    "visits": Column(int, "The worker processes that took them"),
    "settled": Column(bool, "Whether those from bursts are outvoted; empty if nothing judged it"),
    "seconds_low": Column(float, "The lower end of a 90% interval for `seconds`", "s"),
    "seconds_high": Column(float, "Its upper end", "s"),
    "unstable": Column(bool, "Whether that interval is wider than ±10%"),
    "steady": Column(float, "The time with the machine's drift taken out", "s"),
    "steady_low": Column(float, "The lower end of a 90% interval for `steady`", "s"),
    "steady_high": Column(float, "Its upper end", "s"),
    "counted": Column(float, "The time while events were counted, drift taken out", "s"),
    "counted_samples": Column(int, "The samples in which events were counted"),
    "metered": Column(float, "The time while energy was metered", "s"),
    "watts": Column(float, "The package's power", "W"),
    "setup_seconds": Column(float, "Making keys, encrypting and decrypting, together", "s"),
    "has_stacks": Column(bool, "Whether its call stacks were sampled"),
}
# Of a forecast's row, and of a measured program's.
FORECAST = {
    "forecast_seconds": Column(float, "The model's time for one call", "s"),
    "forecast_low": Column(float, "The lower end of its 90% interval", "s"),
    "forecast_high": Column(float, "Its upper end", "s"),
    "extrapolated": Column(bool, "Whether much of it lies outside the calibrated range"),
    "calibration": Column(str, "The run whose calibration priced it"),
    "forecast_machine": Column(str, "The machine of that calibration"),
    "unpriced": Column(str, "Why it has no forecast"),
}
SAMPLE = {
    "purpose": Column(str, "The sample's pass: time, counters or energy"),
    "round": Column(int, "The round of the job that took it"),
    "visit": Column(int, "The job's worker process that took it, from 0"),
    "calls": Column(int, "The calls that it spans"),
    "probe_seconds": Column(float, "One call of the drift probe, around it", "s"),
    "in_burst": Column(bool, "Whether that probe showed a machine well below its quiet speed"),
}
# As the backend's cost model computes them from the parameters.
SIZES = {
    "evaluation_key_bytes": Column(float, "One evaluation key, such as a rotation's", "B"),
    "public_key_bytes": Column(float, "The public key", "B"),
    "ciphertext_bytes": Column(float, "One ciphertext at the top level", "B"),
    "key_bytes": Column(float, "All the evaluation keys of a program, with a bootstrap's", "B"),
}
# Before an operation's name, for the column of how often one call of the program runs it.
COUNT_OF = "count_"

# After these, a table has a column for each argument of a kernel, as `store/arguments.py` names it,
# and for each event that was counted, with the count for one call.
# That of cases also has one for each phase of set-up that was timed, such as `keygen_seconds`,
# then SIZES, and the counts of operations.
CASES = SETTING | ORIGIN | TASK | CHECK | COST | STATISTICS | FORECAST
SAMPLES = SETTING | ORIGIN | TASK | CHECK | COST | SAMPLE
