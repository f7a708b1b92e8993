import pytest

from keine_tui.demo.writer import SessionWriter
from tests.support.paper_host import PaperHost


@pytest.fixture
def host(home):
    """Q1 A1 · Q2 A2(two calls) OUT1 OUT2 A3 · Q3 A4"""
    host = PaperHost(SessionWriter(home, "s"))
    host.talk("Q1", ["A1"])
    host.talk("Q2", ["A2", "OUT1", "OUT2"], ["A3"])
    host.talk("Q3", ["A4"])
    return host
