import pytest

pytest.register_assert_rewrite("harness")
from harness import Mpi  # noqa: E402


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def openmpi(tmp_path_factory):
    return Mpi("openmpi", tmp_path_factory.mktemp("openmpi"))


@pytest.fixture(scope="session")
def mpich(tmp_path_factory):
    return Mpi("mpich", tmp_path_factory.mktemp("mpich"))


@pytest.fixture(params=["openmpi", "mpich"])
def mpi(request):
    return request.getfixturevalue(request.param)
