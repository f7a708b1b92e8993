import pytest

from keine_tui.hosts.install import connect
from tests.support.tools import Keine
from tests.support.window import Window, chromium, window_rig


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def module_rig(browser, tmp_path_factory):
    with window_rig(tmp_path_factory.mktemp("host")) as rig:
        connect(rig.home)
        yield rig


@pytest.fixture
def rig(module_rig):
    module_rig.model.script()
    return module_rig.start()


@pytest.fixture
def keine(module_rig):
    return Keine(module_rig.home)


@pytest.fixture
def window(browser):
    opened = Window(browser)
    yield opened
    opened.page.close()
