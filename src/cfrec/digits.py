"""Floats at 12 significant digits, exactly as %.12g rounds them, in arithmetic alone."""

from math import floor, log10

from cfrec.jit.loops import loop

_POWERS = tuple(float(10**power) for power in range(23))  # all that a float holds exactly


@loop
def twelve_digits(value: float) -> tuple[int, int]:
    """A positive value's digits, from 10**11 up, and the power of ten of the first."""
    exponent = floor(log10(value))
    high, low = _scaled(value, 11 - exponent)
    digits = floor(high)
    past_half = (high - digits - 0.5) + low
    if past_half > 0 or (past_half == 0 and digits % 2):
        digits += 1
    return (digits, exponent) if digits < 10**12 else (10**11, exponent + 1)


@loop
def _scaled(value: float, power: int) -> tuple[float, float]:
    """value * 10**power, and what that product lost to rounding."""
    high, low = value, 0.0
    while power:
        step = min(abs(power), 22)
        factor = _POWERS[step]
        if power > 0:
            high, error = _product(high, factor)
            low, power = low * factor + error, power - step
        else:
            quotient = high / factor
            back, error = _product(quotient, factor)
            high, low, power = quotient, (high - back - error + low) / factor, power + step
    return high, low


@loop
def _product(a: float, b: float) -> tuple[float, float]:
    """Dekker's exact product: the halves of two floats multiply without rounding."""
    product, (a1, a2), (b1, b2) = a * b, _halves(a), _halves(b)
    return product, a1 * b1 - product + a1 * b2 + a2 * b1 + a2 * b2


@loop
def _halves(value: float) -> tuple[float, float]:
    spread = value * (2.0**27 + 1)
    upper = spread - (spread - value)
    return upper, value - upper
