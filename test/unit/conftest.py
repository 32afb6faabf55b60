import pytest


@pytest.fixture
def call(capfd, tmp_path, monkeypatch):
    """Runs a command in an empty folder, and gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def call(command, *words):
        try:
            status = command.main([str(each) for each in words])
        except SystemExit as exit:
            status = exit.code
        return status, *capfd.readouterr()

    return call
