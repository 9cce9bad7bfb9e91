"""A record is made as the same dataclass would be."""

from dataclasses import asdict, dataclass, field

import pytest

from topoguard.records import record


def defined(decorator, slots):
    @decorator(slots=slots)
    class Base:
        name: str
        only_named: int = field(default=0, kw_only=True)
        size: int = 1

    @decorator(slots=slots)
    class Shelf(Base):
        items: list = field(default_factory=list)

    return Shelf


@pytest.mark.parametrize("slots", [False, True])
@pytest.mark.parametrize(
    ("values", "named"),
    [
        (["a"], {}),
        (["a", 2, None], {"only_named": 3}),
        ([], {"name": "a", "items": [1]}),
        ([], {}),
        (["a", 2, [], 4], {}),
        (["a"], {"other": 1}),
    ],
)
def test_it_takes_the_same_arguments(slots, values, named):
    def made(kind):
        try:
            return asdict(kind(*values, **named))
        except TypeError:
            return None

    ours = defined(record, slots)
    assert made(ours) == made(ours) == made(defined(dataclass, slots))


def test_each_gets_a_default_of_its_own():
    shelf = defined(record, True)
    assert shelf("a").items is not shelf("a").items
