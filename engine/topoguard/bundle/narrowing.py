"""`only`: which objects of a kind are meant, as a test here and as text for an API server."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from topoguard.cel import CelError, Program, Scope
from topoguard.kube import fields
from topoguard.kube.fields import Json
from topoguard.kube.kinds import Narrowing, Resource, Templates


def narrowing(program: Program) -> Narrowing:
    from topoguard.kube.outlines import suffices_for  # Only compiling needs it.

    test = partial(_may_be_meant, program, None, suffices_for(program.text))
    return Narrowing(test, program.text.strip())


def templates(program: Program) -> Templates:
    return Templates(partial(_of, program), program.text.strip())


def subset(whole: Resource, test: Program, optional: bool) -> Resource:
    """Where the templates of a kind are not in the object, any object may be meant."""
    only = whole.only
    if "templates" not in test.names:
        only = _both(only, narrowing(test))
    elif whole.templates:
        # A text may end in a comment.
        text = f"[{whole.templates.text}\n].exists(templates, {test.text.strip()}\n)"
        only = _both(only, Narrowing(partial(_may_be_meant, test, whole.templates, False), text))
    else:
        only = only or Narrowing(bool, "true")
    return replace(whole, only=only, optional=optional or whole.optional)


def _both(first: Narrowing | None, second: Narrowing) -> Narrowing:
    if not first:
        return second
    return Narrowing(partial(_both_hold, first.holds, second.holds), f"({first.text}\n) && ({second.text}\n)")


def _of(program: Program, obj: Json) -> object:
    return program.evaluate({"object": obj})


def _both_hold(first: Callable[[Json], bool], second: Callable[[Json], bool], obj: Json) -> bool:
    return first(obj) and second(obj)


def _may_be_meant(program: Program, inner: Templates | None, takes_outline: bool, obj: Json) -> bool:
    """An object that the test cannot read is judged, and so gets its finding."""
    scope = Scope()
    scope["object"] = obj if takes_outline else fields.whole(obj)
    try:
        scope["templates"] = inner and inner.of(obj)
        return program.run(scope) is not False
    except CelError:
        return True
