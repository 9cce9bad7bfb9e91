import pytest

from tests.support.grove import topology
from tests.support.placement import Cluster


@pytest.fixture
def cluster(tmp_path):
    """Makes one with the levels block, rack and host, of objects and lists of them."""

    def make(*parts):
        objects = [obj for part in parts for obj in (part if isinstance(part, list) else [part])]
        return Cluster(tmp_path, topology("block", "rack", "host"), *objects)

    return make
