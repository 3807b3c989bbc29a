from pathlib import Path

import pytest

from cachelint.errors import InputError
from cachelint.pipeline import load_policy
from cachelint.pipeline.policy_file import built_in_policies


@pytest.mark.parametrize(
    ("name", "cosine"),
    [("gptcache", 0.6), ("redisvl", 0.9), ("langchain-redis", 0.8), ("bifrost", 0.8)],
)
def test_a_preset_has_its_threshold_in_the_vendors_unit(name, cosine):
    assert load_policy(name).threshold == cosine


@pytest.mark.parametrize("name", built_in_policies())
def test_flags_override_every_policy(name):
    policy = load_policy(name, "some/model", 0.5)
    assert (policy.name, policy.embedder, policy.threshold) == (name, "some/model", 0.5)


def test_no_preset_guesses_a_threshold():
    with pytest.raises(InputError, match="--threshold"):
        load_policy("litellm")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("threshold = 0.9", "no format_version"),
        ("format_version = 99", "Upgrade"),
        ("format_version = 1\ntreshold = 0.9", 'Did you mean "threshold"'),
        ("format_version = 1\nthreshold = 95", "a number from"),
        ("format_version = 1\nconfidence = nan", "a number from 0 to 1"),
        ("format_version = 1\ncapacity = true", "a whole number"),
        ("format_version = 1\nscope = 'tenant'", '"all" or a list of names or "module:function"'),
        ("format_version = 1\n[messages]\nlast = -1", "last is -1"),
        ("format_version = 1\n[workloads.a]\ncapacity = 5", '"capacity" is not a setting here'),
        ("format_version = 1\n[workloads.a]\ndocuments = 'any'", "documents is 'any'"),
        ("format_version = 1\nttl = 'soon'", "duration"),
        ("format_version = 1\nembed = 'os:getcwd'", "no scope"),
        ("format_version = 1\nscope = 'nowhere:scope'", "Cannot import"),
        ("format_version = 1\nclassifier = 'gone.npz'", "Cannot read the classifier"),
        ("format_version = 1\n[templates]", "damaged"),
        ("format_version = ", "not valid TOML"),
    ],
)
def test_a_bad_file_is_refused(text, words):
    Path("policy.toml").write_text(text)
    with pytest.raises(InputError, match=words):
        load_policy("policy.toml")
