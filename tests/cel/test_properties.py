"""No text raises anything but CelError, and none becomes a Python name or attribute."""

import ast
import contextlib
import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from topoguard import cel
from topoguard.cel import library

pytestmark = pytest.mark.filterwarnings("error")
seeded = settings(derandomize=True, max_examples=200, deadline=None, database=None)

BINDINGS = {"evil": {"evil": [1, "evil", None, {"evil": 2.5}]}, "__evil__": 0}
ATOMS = r"""
    evil __evil__ evil.evil evil.?evil 0 1 -1 2u 1.5 9223372036854775807 true false null 'evil' '' b'evil'
    [] {} ['evil'] [1,2] int optional.none() duration('1s') timestamp(0) quantity('1') '"+evil()#\n' '{evil}'
"""
# Each @ is a smaller expression.
FORMS = """
    (@+@) (@)-(@) (@*@) (@/@) (@%@) (@==@) (@!=@) (@<@) (@>=@) (@)in(@) (@&&@) (@||@) !(@) -(@) (@?@:@)
    (@).evil (@).?__evil__ (@).`evil.x` (@)[@] (@)[?@] [@,?@] {@:@} {?@:@} has((@).evil) dyn(@) size(@)
    (@).all(evil,@) (@).exists(evil,@) (@).exists_one(evil,@) (@).map(evil,@) (@).filter(evil,@)
    (@).sortBy(evil,@) (@).groupBy(evil,@) (@).all(evil,evil2,@) (@).transformList(evil,evil2,@)
    (@).transformMap(evil,evil2,@) (@).transformMapEntry(evil,evil2,@) cel.bind(evil,@,@) optional.of(@)
    (@).optMap(evil,@) (@).optFlatMap(evil,@) (@).orValue(@) (@).or(@) (@).value() (@).hasValue()
"""
CALLS = [
    f"{'(@)' * key.startswith('.')}{key}({', '.join('@' * overload.arity.start)})"
    for key, overloads in sorted(library.overloads().items())
    for overload in overloads
]


def expression(chance, depth):
    if depth == 0 or chance.random() < 0.15:
        return chance.choice(ATOMS.split())
    form = chance.choice(FORMS.split() if chance.random() < 0.75 else CALLS)
    return re.sub("@", lambda _: expression(chance, depth - 1), form)


def check(text):
    """Whether the text evaluated."""
    with contextlib.suppress(cel.CelError):
        program = cel.compile(text)
        for node in ast.walk(ast.parse(program.python)):
            assert "evil" not in getattr(node, "id", getattr(node, "arg", None) or "")
            assert getattr(node, "attr", "get") in {"get", "append", "items", "fuel", "with_traceback"}
        cel.to_json(program.evaluate(BINDINGS, budget=100_000))
        return True
    return False


@pytest.mark.parametrize("seed", range(4))
def test_generated_expressions(seed):
    chance = random.Random(seed)
    assert sum(check(expression(chance, chance.randint(1, 4))) for _ in range(300)) > 30


@seeded
@given(st.text(st.characters() | st.sampled_from("'\"\\()[]{}.?:,!-+&|`01eux \ud800"), max_size=20))
def test_any_text(text):
    check(text)


@seeded
@given(st.text())
def test_a_string_stays_a_string(text):
    literal = "'" + "".join(f"\\U{ord(character):08x}" for character in text) + "'"
    assert cel.compile(f"{{{literal}: [{literal}]}}[{literal}]").evaluate() == [text]


@pytest.mark.parametrize("receiver", ["'a'", "[]", "{}", "1", "opaque", "quantity('1')", "type(1)"])
@pytest.mark.parametrize("access", [".__class__", ".key", "['__class__']", ".__str__()"])
def test_python_attributes_are_out_of_reach(receiver, access):
    with pytest.raises(cel.CelError):
        cel.compile(receiver + access).evaluate({"opaque": cel.compile})


@pytest.mark.parametrize("literal", ["' if '", "'t1'", "1", "dyn('a')"])
def test_a_literal_in_an_optional_gets_no_warning_from_python(literal):
    assert cel.compile(f"optional.of({literal}).hasValue()").evaluate() is True
