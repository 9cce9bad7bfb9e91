"""What the tests do without the outside material in ../shared."""

import pytest

from tests import support

SKIPS, FAILS = pytest.skip.Exception, pytest.fail.Exception


@pytest.mark.parametrize(
    ("ci", "has_folder", "outcome"),
    [("true", True, FAILS), ("true", False, SKIPS), ("", True, SKIPS), ("", False, SKIPS)],
)
def test_a_missing_suite_fails_only_in_ci_with_the_folder(ci, has_folder, outcome, monkeypatch, tmp_path):
    monkeypatch.setenv("CI", ci)
    monkeypatch.setattr(support, "SHARED", tmp_path if has_folder else tmp_path / "absent")
    with pytest.raises((SKIPS, FAILS), match=r"needs \.\./shared/suite") as raised:
        support.shared("suite")
    assert raised.type is outcome
