import pytest

from tray_app.system.programs import path_with_homebrew


@pytest.mark.parametrize(
    ("given", "path"),
    [
        ("/usr/bin:/bin", "/usr/bin:/bin:/opt/homebrew/bin:/usr/local/bin"),
        ("/opt/homebrew/bin:/bin", "/opt/homebrew/bin:/bin:/usr/local/bin"),
    ],
)
def test_homebrew_comes_once_and_after_the_folders_that_were_given(given, path):
    assert path_with_homebrew(given) == path
