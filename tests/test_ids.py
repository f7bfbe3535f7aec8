import pytest
from pydantic import TypeAdapter, ValidationError

from pitbird.fields import Id
from pitbird.monitors.kind import MONITOR


def test_an_id_takes_128_letters_in_a_manifest_and_in_the_api_alike():
    longest = "é" * 128
    assert TypeAdapter(Id).validate_python(longest) == MONITOR.identify(longest) == longest
    with pytest.raises(ValidationError, match="128"):
        TypeAdapter(Id).validate_python(longest + "a")
    with pytest.raises(ValueError, match="128"):
        MONITOR.identify(longest + "a")
