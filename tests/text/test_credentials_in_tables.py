"""A secret in a table has its label in another cell."""

import pytest

from bot.text.credentials import find_credential, redact

SECRET = "x7Kq" + "2mZp9!Lw"

TABLES = {
    "markdown column": "| Host | Password |\n|---|---|\n| a | ask ops |\n| b | `{}` |",
    "markdown without edges": "Host | **DB password (prod)**\n--- | ---\nb | {}",
    "escaped bar": "| Note | Password |\n| a \\| b | {} |",
    "only column": "| Password |\n| {} |",
    "beside its label": "| User | root |\n| Password: | {} |",
    "a row of them": "| | Test | Live |\n| Password | none | {} |",
    "csv": "user,password,role\r\nann,{},admin\r\n",
    "csv with quotes": 'note,"db_pass"\n"one, two\nthree","{}"',
    "semicolons under a title": "Zugänge;;\n\nName;Passwort;Preis, netto\n\nann;{};1,5",
    "tabs": "pwd\tuser\n{}\tann",
    "second table": "| Password | Required |\n\nText.\n\nuser,password\nann,{}",
}


@pytest.mark.parametrize("kind", TABLES)
def test_a_password_in_a_table_is_found_and_can_be_cut_out(kind):
    text = TABLES[kind].format(SECRET)

    assert find_credential(text) == "a password"
    assert redact(text) == TABLES[kind].format("[redacted]")


@pytest.mark.parametrize(
    ("label", "kind"), [("API key", "a secret key"), ("access_token", "an access token")]
)
def test_keys_and_tokens_are_named_by_their_label(label, kind):
    assert find_credential(f"service,{label}\nbilling,{SECRET}{SECRET}") == kind


@pytest.mark.parametrize(
    "text",
    [
        "| Field | Rule |\n| Password | At least 12 characters |\n| X509v3+mTLS | Optional |",
        "user,password\nann,${DB_PASSWORD}\nbob,********\ncy,your-password-1",
        f"user,password_hash,build\nann,{SECRET},{SECRET}",
        f"| User | Password |\n| ann | unset |\n\n| Build | Id |\n| 1 | {SECRET} |",
        f"page,next_token\n1,{SECRET}{SECRET}",
    ],
    ids=range(5),
)
def test_other_cells_raise_no_alarm(text):
    assert find_credential(text) is None


@pytest.mark.parametrize("cue", ["password,", "password|\n", 'password,"\n', "password\n"])
def test_a_long_text_of_labels_is_left_alone(cue):
    """At this size a quadratic search would run into the test run's timeout."""
    assert find_credential(cue * 50_000) is None
