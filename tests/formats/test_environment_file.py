import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from outroute.formats.environment_file import parse_environment_file, write_environment_file
from tests.lab.systemd import environment_file

pytestmark = pytest.mark.lab

PIECES = ["A=", "B=", "\nC=", "export D=", "\n", "\r\n", " ", "\t", "'", '"', "\\", "#", ";", "$", "%40", "x", "=", "é"]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("env") / "file"


@given(st.lists(st.sampled_from(PIECES), max_size=16).map("".join))
def test_reading_agrees_with_systemd(path, text):
    path.write_bytes(text.encode())
    ours = {a.name: a.value for a in parse_environment_file(text) if re.fullmatch(r"[A-Za-z_]\w*", a.name, re.ASCII)}
    assert ours == environment_file(path)


@given(st.text('ab $%#"\\`*,:@é=', min_size=1))
def test_systemd_reads_what_is_written(path, value):
    path.write_text(write_environment_file({"A": value}))
    assert environment_file(path) == {"A": value}
