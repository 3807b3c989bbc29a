import pytest

from tests.support.readings import READINGS, read_by


@pytest.fixture(params=READINGS)
def reading(request, monkeypatch):
    read_by(monkeypatch, request.param)
    return request.param
