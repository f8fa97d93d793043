"""Prime numbers below 2^64."""


def is_prime(number: int) -> bool:
    """Miller and Rabin's test, which these bases make exact below 2^64."""
    bases = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37)
    if number <= bases[-1]:
        return number in bases
    twos = ((number - 1) & (1 - number)).bit_length() - 1
    odd = (number - 1) >> twos
    return all(
        pow(base, odd, number) == 1
        or any(pow(base, odd << k, number) == number - 1 for k in range(twos))
        for base in bases
    )


def next_prime(least: int) -> int:
    while not is_prime(least):
        least += 1
    return least
