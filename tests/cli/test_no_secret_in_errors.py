import pytest

from cachelint.cli.app import main
from cachelint.errors import InputError

# None of these reaches a connection: each is refused as it is read.
TYPED = [
    "ada:sesame@127.0.0.1",
    "ada:open@se/same:sesame@127.0.0.1:1/db",
    "odd://ada:sesame@127.0.0.1",
]


@pytest.mark.parametrize("typed", TYPED)
@pytest.mark.parametrize(
    "before",
    [
        [],
        ["diversity"],
        ["store"],
        ["diversity", "@sample", "--format"],
        ["diversity", "@sample", "--since"],
        ["diversity", "@sample", "--map"],
        ["diversity", "@sample", "--config"],
        ["label", "@sample", "--no-model", "--judge-model", "m", "--judge-url"],
    ],
)
def test_a_password_typed_in_any_place(cli, before, typed):
    result = cli(*before, typed)
    assert result.code == 2 and "sesame" not in result.text


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("No 'https://ada@corp:p@ss@host/db'.", "No 'https://ada@corp:***@host/db'."),
        ("No https://host/?user=a&password=x&b=1", "No https://host/?user=a&password=***&b=1"),
        ("Try: cachelint audit @sample --embedder a/b@v1", None),
        (r"No C:\logs\a@b.csv", None),
    ],
)
def test_an_error_loses_only_the_password(message, shown):
    assert str(InputError(message)) == (shown or message)


class Panic(BaseException):
    pass


@pytest.mark.parametrize("kind", [KeyError, Panic])
@pytest.mark.parametrize("debug", ["", "1"])
def test_an_unexpected_error_shows_its_place_but_not_its_message(monkeypatch, capsys, kind, debug):
    prompt = "my divorce"

    def fail(*_, **__):
        raise kind(prompt) from ValueError(prompt)

    monkeypatch.setattr("cachelint.log.open.open_log", fail)
    monkeypatch.setenv("CACHELINT_DEBUG", debug)
    with pytest.raises(SystemExit, match="2"):
        main(["diversity", "@sample"])
    shown = capsys.readouterr().err
    assert "in fail" in shown and kind.__name__ in shown
    assert (prompt in shown) == bool(debug)
