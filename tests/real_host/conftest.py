import pytest

from keine_tui.hosts.install import connect
from tests.support.rig import ADAPTERS, Rig
from tests.support.tools import Keine


@pytest.fixture(scope="module")
def module_rig(tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("host")) as rig:
        connect(rig.home)
        yield rig


@pytest.fixture
def rig(module_rig):
    """A running host with the bridge. Tests share it, and each makes its own sessions."""
    module_rig.model.rejects = None
    module_rig.model.script()
    return module_rig.start()


@pytest.fixture
def keine(module_rig):
    return Keine(module_rig.home)


@pytest.fixture(params=ADAPTERS)
def adapter(request):
    return request.param
