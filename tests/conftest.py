import pytest

from tests.support.apiserver import apiserver  # noqa: F401


def pytest_itemcollected(item):
    if {"apiserver", "cluster"}.intersection(item.fixturenames):
        item.add_marker("cluster")


@pytest.fixture(scope="session", autouse=True)
def private_disk_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield
