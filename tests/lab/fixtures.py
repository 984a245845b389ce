import pytest

from tests.lab.control_plane import ControlPlane
from tests.lab.node import Node


def _node(tmp_path_factory):
    node = Node(tmp_path_factory.mktemp("node"))
    yield node
    node.close()


@pytest.fixture
def node(tmp_path_factory):
    """A pretend node for one test."""
    yield from _node(tmp_path_factory)


@pytest.fixture(scope="module")
def shared_node(tmp_path_factory):
    """A pretend node for all the tests of a file."""
    yield from _node(tmp_path_factory)


@pytest.fixture(scope="module")
def control_plane(shared_node):
    """etcd and an API server on `shared_node`."""
    return ControlPlane(shared_node)
