import pytest

from framesift.pipeline.settings import Settings, read_settings
from framesift.tasks.errors import UsageError
from framesift.tasks.features.settings import PRESETS


def test_single_settings_refine_a_preset_and_the_rest_stay():
    settings = Settings(words=64).changed({"max_features": 77, "preset": "fast"})
    assert (settings.features.max_features, settings.features.pixels) == (77, PRESETS["fast"].pixels)
    assert settings.changed({}) == settings
    assert settings.words == 64


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"word": 5}, "try words"),
        ({"preset": "best"}, "fast, default"),
        ({"words": 0}, "from 2"),
        ({"words": "many"}, "whole number"),
        ({"words": True}, "whole number"),
        ({"keep_descriptors": "no"}, "true or false"),
    ],
)
def test_a_wrong_setting_is_named(changes, cause):
    with pytest.raises(UsageError, match=cause):
        Settings().changed(changes)


def test_a_file_saved_on_windows_with_names_as_in_flags(tmp_path):
    (tmp_path / "s.toml").write_bytes(b"\xef\xbb\xbfKeep-Descriptors = true\r\nwords = 1_000\r\n")
    assert read_settings(tmp_path / "s.toml") == {"keep_descriptors": True, "words": 1000}
