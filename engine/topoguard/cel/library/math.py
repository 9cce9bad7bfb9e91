"""Arithmetic beyond the operators. The API server does not enable this library."""

from __future__ import annotations

import math
from typing import Any

from topoguard.cel.budget import Scope
from topoguard.cel.library import function
from topoguard.cel.library.lists import maximum, minimum
from topoguard.cel.values import NUMBERS, UINT_MAX, UInt, checked_int


def _two_integers(arguments: tuple[Any, ...]) -> bool:
    return len(arguments) == 2 and type(arguments[0]) is type(arguments[1]) is int


def _numbers(arguments: tuple[Any, ...]) -> list[Any]:
    numbers = arguments[0] if len(arguments) == 1 and isinstance(arguments[0], list) else list(arguments)
    if not set(map(type, numbers)).issubset(NUMBERS):
        raise TypeError
    return numbers


@function(
    "math.greatest(dyn...) -> dyn",
    "The greatest of some numbers, or of one list of them.",
    "math.greatest(1, 2.5) == 2.5",
    cost=60,
)
def greatest(scope: Scope, *arguments: Any) -> Any:
    return max(arguments) if _two_integers(arguments) else maximum(scope, _numbers(arguments))


@function(
    "math.least(dyn...) -> dyn",
    "The least of some numbers, or of one list of them.",
    "math.least([3, 2]) == 2",
    cost=60,
)
def least(scope: Scope, *arguments: Any) -> Any:
    return min(arguments) if _two_integers(arguments) else minimum(scope, _numbers(arguments))


def _whole(number: float, rounding: Any) -> float:
    return math.copysign(rounding(number), number) if math.isfinite(number) else number


@function("math.ceil(double) -> double", "Rounds up.", "math.ceil(1.2) == 2.0")
def ceil(number: float) -> float:
    return _whole(number, math.ceil)


@function("math.floor(double) -> double", "Rounds down.", "math.floor(-1.2) == -2.0")
def floor(number: float) -> float:
    return _whole(number, math.floor)


@function("math.trunc(double) -> double", "Rounds toward zero.", "math.trunc(-1.8) == -1.0")
def trunc(number: float) -> float:
    return _whole(number, math.trunc)


@function(
    "math.round(double) -> double",
    "Rounds to the nearest, and a half away from zero.",
    "math.round(2.5) == 3.0",
    cost=20,
)
def nearest(number: float) -> float:
    return _whole(number, lambda x: int(abs(x)) + (abs(x) % 1 >= 0.5))


@function(
    "math.abs(int) -> int; math.abs(double) -> double; math.abs(uint) -> uint",
    "The magnitude.",
    "math.abs(-2) == 2",
)
def magnitude(number: Any) -> Any:
    return checked_int(abs(number)) if type(number) is int else type(number)(abs(number))


@function(
    "math.sign(int) -> int; math.sign(double) -> double; math.sign(uint) -> uint",
    "-1, 0 or 1.",
    "math.sign(-2.5) == -1.0",
)
def sign(number: Any) -> Any:
    return number if number != number else type(number)((number > 0) - (number < 0))


@function(
    "math.sqrt(int) -> double; math.sqrt(double) -> double; math.sqrt(uint) -> double",
    "The square root; NaN below zero.",
    "math.sqrt(9) == 3.0",
)
def sqrt(number: float) -> float:
    return math.sqrt(number) if number >= 0 else math.nan


@function("math.isInf(double) -> bool", "Whether it is infinite.", "math.isInf(1.0 / 0.0)")
def is_inf(number: float) -> bool:
    return math.isinf(number)


@function("math.isNaN(double) -> bool", "Whether it is not a number.", "math.isNaN(0.0 / 0.0)")
def is_nan(number: float) -> bool:
    return math.isnan(number)


@function("math.isFinite(double) -> bool", "Whether it is neither infinite nor NaN.", "math.isFinite(1.5)")
def is_finite(number: float) -> bool:
    return math.isfinite(number)


@function(
    "math.bitAnd(int, int) -> int; math.bitAnd(uint, uint) -> uint", "Bitwise and.", "math.bitAnd(6, 3) == 2"
)
def bit_and(left: int, right: int) -> int:
    return type(left)(left & right)


@function(
    "math.bitOr(int, int) -> int; math.bitOr(uint, uint) -> uint", "Bitwise or.", "math.bitOr(6, 3) == 7"
)
def bit_or(left: int, right: int) -> int:
    return type(left)(left | right)


@function(
    "math.bitXor(int, int) -> int; math.bitXor(uint, uint) -> uint",
    "Bitwise exclusive or.",
    "math.bitXor(6, 3) == 5",
)
def bit_xor(left: int, right: int) -> int:
    return type(left)(left ^ right)


@function("math.bitNot(int) -> int; math.bitNot(uint) -> uint", "Flips every bit.", "math.bitNot(0) == -1")
def bit_not(number: int) -> int:
    return _from_bits(number, ~number)


@function(
    "math.bitShiftLeft(int, int) -> int; math.bitShiftLeft(uint, int) -> uint",
    "Shifts left, dropping bits past 64.",
    "math.bitShiftLeft(1, 3) == 8",
    cost=20,
)
def shift_left(number: int, places: int) -> int:
    return _from_bits(number, number << min(places, 64))


@function(
    "math.bitShiftRight(int, int) -> int; math.bitShiftRight(uint, int) -> uint",
    "Shifts right, filling with zeros.",
    "math.bitShiftRight(8, 3) == 1",
    cost=20,
)
def shift_right(number: int, places: int) -> int:
    return _from_bits(number, (number & UINT_MAX) >> min(places, 64))


def _from_bits(like: int, bits: int) -> int:
    bits &= UINT_MAX
    return UInt(bits) if type(like) is UInt else bits - (bits >> 63 << 64)
