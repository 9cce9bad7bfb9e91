"""Settings in, rules out."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from topoguard import cache
from topoguard.bundle import builtin
from topoguard.bundle.compiler import PLACEMENT, Compiled, compile_bundles, compile_detect
from topoguard.bundle.config import Config
from topoguard.bundle.expressions import Site
from topoguard.bundle.models import Override
from topoguard.bundle.namespaces import Linker
from topoguard.bundle.parameters import Given
from topoguard.bundle.selection import Selection, Wanted, select
from topoguard.bundle.sources import Bundle, load_bundle
from topoguard.cel import CelError
from topoguard.core.evaluation import truth
from topoguard.core.evaluator import Evaluator
from topoguard.core.results import CONTRADICTED, FILE_RULES, SCHEMA_RULES
from topoguard.core.rules import Policy
from topoguard.core.snapshot import Snapshot, Source
from topoguard.following import following
from topoguard.problems import Problem, TopoguardError, did_you_mean, in_file_order


@dataclass(frozen=True)
class Settings:
    """The config, and what the command line lays over it. `refs` replace the config's bundles."""

    config: Config = field(default_factory=Config)
    refs: Sequence[str] = ()
    params: Mapping[str, Any] = field(default_factory=dict)
    feature_gates: Mapping[str, bool] = field(default_factory=dict)


def load(
    settings: Settings, source: Source = lambda _: (), places: bool = False, followed: Sequence[Source] = ()
) -> Compiled:
    """`source` decides the version of a bundle that is named without one.

    Parameters follow the first of `followed` that has something to follow; by default, `source`.
    With `places`, the libraries of placement are there whichever bundles are selected.
    """
    config = settings.config
    gates = {**config.spec.feature_gates, **settings.feature_gates}
    selection = select(
        _wanted(settings) + [Wanted(PLACEMENT, active=False)] * places, gates, partial(detects, source=source)
    )
    # With -b, the config may be meant for other bundles than these.
    in_config: Callable[[str], bool] = (lambda _: True) if settings.refs else _is_built_in_parameter
    defaults = Given(config.spec.defaults, lambda path: config.locate(("defaults", *path)), in_config)
    chosen = [
        Given(config.spec.params, lambda path: config.locate(("params", *path)), in_config),
        Given(settings.params, tolerates=_is_built_in_parameter),
    ]

    def compile_with(observed: Sequence[Given]) -> Compiled:
        with _cached_programs("rules", selection.bundles) as programs:
            return compile_bundles(selection, [defaults, *observed, *chosen], programs, _admission_policies)

    compiled = following(compile_with, chosen, followed or [source])
    if compiled.parameters.violations:
        raise TopoguardError(in_file_order(compiled.parameters.violations))
    _check_gates(settings.feature_gates if settings.refs else gates, selection)
    enforcement = config.enforcement()
    # A bundle in warn-only mode takes along the bundles that it extends.
    softened = [bundle for bundle in selection.bundles if bundle.name in enforcement.warn_only_bundles]
    names = frozenset(base.name for bundle in softened for base in selection.with_bases(bundle))
    compiled.rules.enforcement = replace(enforcement, warn_only_bundles=names)
    if not settings.refs:
        known = {
            *names,
            CONTRADICTED,
            *SCHEMA_RULES,
            *FILE_RULES,
            *(rule.id for rule in compiled.rules.rules),
        }
        unknown = (enforcement.warn_only_rules | enforcement.warn_only_bundles) - known
        compiled.rules.notes += [f"warnOnly names {name}, which is not selected" for name in sorted(unknown)]
    return compiled


def _admission_policies(
    bundles: Sequence[Bundle], linker: Linker, overrides: Mapping[str, Override]
) -> Mapping[Policy, Site]:
    if not any(bundle.admission_documents for bundle in bundles):
        return {}
    from topoguard.vap.compiler import compile_admission  # Most runs are spared its models.

    return compile_admission(bundles, linker, overrides)


def _wanted(settings: Settings) -> list[Wanted]:
    config = settings.config
    if settings.refs or not config.spec.bundles:
        return [Wanted(ref) for ref in settings.refs or builtin.default_refs()]
    wanted = []
    for position, entry in enumerate(config.spec.bundles):
        ref, version, digest = (
            (entry, "", "") if isinstance(entry, str) else (entry.ref, entry.version, entry.digest)
        )
        wanted.append(
            Wanted(ref, config.folder, version, digest, partial(config.locate, ("bundles", position)))
        )
    return wanted


def detects(bundle: Bundle, source: Source) -> bool:
    with _cached_programs("detect", [bundle]) as programs:
        rules, program = compile_detect(bundle, programs)
    try:
        return truth(Evaluator(rules, Snapshot(base=source)).compute(program))
    except CelError as error:
        message = f"cannot tell which version of {bundle.name} fits: {error.message}"
        hint = f"name one, such as {bundle.name}@{bundle.spec.version}"
        raise TopoguardError(Problem(message, hint=hint)) from None


@contextmanager
def _cached_programs(purpose: str, bundles: Sequence[Bundle]) -> Iterator[dict[str, Any]]:
    # Keyed by names, not digests, so that editing one rule recompiles only that rule.
    key = repr(
        (purpose, [(bundle.name, bundle.spec.version, str(bundle.folder)) for bundle in bundles])
    ).encode()
    programs: dict[str, Any] = cache.load(key) or {}
    size = len(programs)
    yield programs
    if len(programs) != size:
        cache.store(key, programs if len(programs) < 20_000 else {})


def _all_built_in() -> Iterator[Bundle]:
    return map(load_bundle, builtin.all_manifests())


def _is_built_in_parameter(name: str) -> bool:
    """One config serves many commands, and each of those selects only some bundles."""
    return any(
        f"{name}.".startswith(f"{parameter.name}.")
        for bundle in _all_built_in()
        for declared in (bundle.spec.parameters, *(unit.model.spec.parameters for unit in bundle.units))
        for parameter in declared
    )


def _check_gates(gates: Mapping[str, bool], selection: Selection) -> None:
    known = {bundle.spec.feature_gate or "" for bundle in selection.bundles + selection.gated_off}
    if not known.issuperset(gates):
        known.update(bundle.spec.feature_gate or "" for bundle in _all_built_in())
    if unknown := sorted(gates.keys() - known):
        raise TopoguardError(
            Problem(f"there is no feature gate {gate}", hint=did_you_mean(gate, known)) for gate in unknown
        )
