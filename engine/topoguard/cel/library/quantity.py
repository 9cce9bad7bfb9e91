"""Kubernetes resource quantities, such as `500m` and `80Gi`."""

from __future__ import annotations

import re
from functools import lru_cache

from topoguard.cel.errors import quoted
from topoguard.cel.library import function, named, succeeds
from topoguard.cel.values import INT_MAX, INT_MIN, Scalar

_NANO = 10**9
_DECIMAL = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_BINARY = {"Ki": 10, "Mi": 20, "Gi": 30, "Ti": 40, "Pi": 50, "Ei": 60}
_SYNTAX = re.compile(
    r"([+-]?)([0-9]{0,99})(?:\.([0-9]{0,99}))?(?:[eE]([+-]?[0-9]{1,3})|([KMGTPE]i|[numkMGTPE]?))"
)


@named("quantity")
class Quantity(Scalar):
    """The key is in billionths. `scale` is the power of ten that Kubernetes would count this amount in,
    or None where it would use a big decimal; that, and not the amount, decides `isInteger`."""

    cel_name = "kubernetes.Quantity"

    def __init__(self, nanos: int, scale: int | None, binary: bool = False) -> None:
        super().__init__(nanos)
        fits = scale is not None and INT_MIN <= nanos // 10 ** (scale + 9) <= INT_MAX
        self.scale, self.binary = scale if fits else None, binary

    def __str__(self) -> str:
        binary = [(suffix, _NANO << bits) for suffix, bits in _BINARY.items()] if self.binary else []
        units = [(suffix, 10 ** (power + 9)) for suffix, power in _DECIMAL.items()] + binary
        suffix, unit = next((suffix, unit) for suffix, unit in reversed(units) if self.key % unit == 0)
        return f"{self.key // unit}{suffix}" if self.key else "0"


@function(
    "quantity(string) -> quantity",
    "Reads a quantity.",
    "quantity('1Ki') == quantity('1024')",
    cost=120,
    parses="leniently",
)
def quantity(text: str) -> Quantity:
    return _read(text)


@lru_cache(maxsize=4096)
def _read(text: str) -> Quantity:
    match = _SYNTAX.fullmatch(text)
    if not match or not text:
        raise ValueError(f"{quoted(text)} is not a quantity")
    sign, whole, fraction, exponent, suffix = match.groups("")
    bits, digits = _BINARY.get(suffix, 0), len(whole.lstrip("0") or "0") + len(fraction)
    scale = int(exponent or _DECIMAL.get(suffix, 0)) - len(fraction)
    amount = int(whole + fraction or "0") << bits
    nanos = amount * 10 ** (scale + 9) if scale >= -9 else -(-amount // 10 ** (-9 - scale))
    if bits:
        nanos = min(nanos, INT_MAX * _NANO)
        small = not fraction and digits + bits * 3 // 10 <= 14
    else:
        small = digits <= 18 and scale >= -9
    if not small and not whole + fraction:
        raise ValueError(f"{quoted(text)} is not a quantity")
    return Quantity(-nanos if sign == "-" else nanos, scale if small else None, bool(bits))


@function(
    "isQuantity(string) -> bool",
    "Whether `quantity` can read it.",
    "isQuantity('1.5G')",
    "!isQuantity('1GB')",
    cost=150,
)
def is_quantity(text: str) -> bool:
    return succeeds(_read, text)


@function(
    "<quantity>.isInteger() -> bool",
    "Whether `asInteger` would succeed. As in Kubernetes, `1000m` and `1.0` are not integers.",
    "quantity('2k').isInteger()",
    "!quantity('500m').isInteger()",
)
def is_integer(amount: Quantity) -> bool:
    return amount.scale is not None and amount.scale >= 0 and INT_MIN <= amount.key // _NANO <= INT_MAX


@function(
    "<quantity>.asInteger() -> int",
    "The amount. It is an error if that is not an integer.",
    "quantity('2k').asInteger() == 2000",
    cost=20,
)
def as_integer(amount: Quantity) -> int:
    if not is_integer(amount):
        raise ValueError(f"the quantity {quoted(amount)} cannot be converted to an integer")
    return int(amount.key // _NANO)


@function(
    "<quantity>.asApproximateFloat() -> double",
    "The nearest double.",
    "quantity('500m').asApproximateFloat() == 0.5",
    cost=30,
)
def as_float(amount: Quantity) -> float:
    return float(f"{amount.key}e-9")


@function("<quantity>.sign() -> int; sign(quantity) -> int", "-1, 0 or 1.", "quantity('-1m').sign() == -1")
def sign_of(amount: Quantity) -> int:
    return int(amount.key > 0) - int(amount.key < 0)


@function(
    "<quantity>.add(quantity) -> quantity; <quantity>.add(int) -> quantity",
    "The sum.",
    "quantity('1k').add(24) == quantity('1Ki')",
    cost=60,
)
def plus(left: Quantity, right: Quantity | int, sign: int = 1) -> Quantity:
    if isinstance(right, int):
        right = Quantity(right * _NANO, 0)
    scale = None
    if left.scale is not None and right.scale is not None:
        scale = left.scale if not right.key else right.scale if not left.key else min(left.scale, right.scale)
    return Quantity(left.key + sign * right.key, scale, left.binary if left.key else right.binary)


@function(
    "<quantity>.sub(quantity) -> quantity; <quantity>.sub(int) -> quantity",
    "The difference.",
    "quantity('1').sub(quantity('250m')) == quantity('750m')",
    cost=60,
)
def minus(left: Quantity, right: Quantity | int) -> Quantity:
    return plus(left, right, -1)
