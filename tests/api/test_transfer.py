"""The sizes of a kernel's keys, query and answer, and their time over a link."""

import pytest

import fhecast as fc
from fhecast.api.bandwidth import bytes_per_second


@pytest.mark.parametrize(
    ("rate", "expected"),
    {
        **dict.fromkeys(
            ["100Mbit", "100 Mbit/s", "100Mbps", "100mbps", "100Mb/s", ".1Gbit"], 12.5e6
        ),
        **dict.fromkeys(["12MB/s", "12 MBps", "12mbyte/s", "12000kB/s"], 12e6),
        "1Gbps": 125e6,
        "56kb/s": 7000,
        "2MiB/s": 2**21,
    }.items(),
)
def test_a_rate_is_read_as_people_write_it(rate, expected):
    assert bytes_per_second(rate) == pytest.approx(expected)


@pytest.mark.parametrize("rate", ["100mb/s", "100MB", "100Mb", "100MBPS", "1gb"])
def test_bits_and_bytes_are_never_guessed(rate):
    with pytest.raises(fc.InputError, match="could be bits or bytes"):
        fc.predict("micro/logistic", bandwidth=rate)


@pytest.mark.parametrize("rate", ["100", 100, "100M", "0Mbit", "-1Gbps", "fast", ""])
def test_a_rate_needs_a_unit_and_a_positive_number(rate):
    with pytest.raises(fc.InputError, match="Give a rate with its unit"):
        fc.predict("micro/logistic", bandwidth=rate)


def test_a_bandwidth_turns_sizes_into_times_and_leaves_the_rest():
    plain, linked = (fc.predict("micro/logistic", bandwidth=rate) for rate in (None, "80Mbit"))
    assert plain.transfer_seconds is None
    assert linked.transfer_seconds == {k: n / 1e7 for k, n in plain.transfer_bytes.items()}
    assert linked.seconds == plain.seconds
    assert "computed for 80 Mbit/s (10 MB/s)" in str(linked)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("program", "options"),
    [
        ("micro/logistic", {"log_n": 11}),
        ("vip/dot-product", {"backend": "openfhe-bfv"}),
        ("vip/dot-product", {"backend": "openfhe-bgv"}),
        ("vip/dot-product", {"backend": "tenseal-bfv"}),
        ("primitives/rotate", {"backend": "tenseal-ckks", "log_n": 13, "depth": 3}),
        ("vip/hamming-distance", {"backend": "openfhe-gates", "size": 1, "security": "none"}),
    ],
)
def test_a_forecast_has_the_sizes_that_the_library_serializes(program, options):
    measured = fc.measure(program, repeats=1, **options).transfer_bytes
    assert all(measured.values())
    assert fc.predict(program, **options).transfer_bytes == pytest.approx(measured, rel=0.02)


def test_a_backend_without_keys_says_that_a_bandwidth_has_no_effect():
    measured = fc.measure("vip/dot-product", backend="clear", repeats=1, bandwidth="1Gbps")
    assert measured.transfer_bytes is None
    assert any("no effect" in note for note in measured.notes)
