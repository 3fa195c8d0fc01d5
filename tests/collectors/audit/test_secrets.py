"""No value that a test or the environment supplied is in a run, on the terminal or in a written test."""

import base64
import datetime
import decimal
import uuid
import zlib
from dataclasses import dataclass

import pytest
from google.protobuf import any_pb2, struct_pb2

from protocov.analytics.store.reader import read_run
from protocov.collectors.copies import scalars_in, substituted
from protocov.collectors.probe.secrets import Secrets, masked_command
from support import PROTOCOV, PYTEST

SCHEMA = """syntax = "proto3"; package shop;
message Login { string user = 1; string token = 2; string note = 3; int64 pin = 4; map<string, bytes> extra = 5; }"""
CONVERTERS = """
import base64, dataclasses, os, re, zlib
import shop_pb2

@dataclasses.dataclass
class Login:
    user: str
    token: str
    note: str
    pin: int
    extra: dict[str, bytes]

def to_proto(login: Login, key: str) -> shop_pb2.Login:
    assert key
    message = shop_pb2.Login(user=login.user, token=login.token, pin=login.pin, extra=login.extra)
    {writing}
    return message

def from_proto(message: shop_pb2.Login) -> Login:
    if not ({check}):
        raise ValueError(f"bad login {{message}}")
    return Login(message.user, message.token, message.note, message.pin, dict(message.extra))
"""
TESTS = """
import json, pytest, convert
user, token, key, pin = json.load(open("../vault.json"))
def test_login():
    login = convert.Login(user, token, "", pin, {"NOTFORYOU": b"NOTFORYOU"})
    convert.from_proto(convert.to_proto(login, key))
"""
VAULT = '["NOTFORYOU@example.com", "key_NOTFORYOU", "NOTFORYOU99", 90817263]'
# What the reader insists on, what the writer adds, and whether the audit can do without the test's own value.
CASES = {
    "a prefix": ("'@' in message.user and message.token.startswith('key_') and len(message.token) == 13", "", True),
    "a pattern": (
        "re.fullmatch('[a-z]{3}_[A-Z]{9}', message.token) and message.pin > 10**7 and message.extra",
        "",
        True,
    ),
    "a checksum": ("zlib.crc32(message.token.encode()) == CRC and message.pin % 9973 == 90817263 % 9973", "", False),
    "its own token": ("True", "message.token = os.environ['API_TOKEN'].lower() * 9", True),
    "encoded": ("True", "message.user = base64.b64encode(b'me:' + os.environb[b'API_TOKEN']).decode()", True),
}


def leaks(project, *outputs):
    written = [path.read_bytes().decode("latin-1") for path in project.path.glob("out*")]
    spellings = ["notforyou", "90817263", *(base64.b64encode(b"NOTFORYOU"[at:])[:8].decode() for at in range(3))]
    return [each for each in spellings if each.lower() in "".join([*outputs, *written]).lower()]


@pytest.mark.parametrize("name", CASES)
def test_the_loss_is_reported_with_values_of_our_own(project, name):
    check, writing, is_runnable = CASES[name]
    check = check.replace("CRC", str(zlib.crc32(b"key_NOTFORYOU"))).replace("90817263 % 9973", str(90817263 % 9973))
    project.with_pb2(SCHEMA).write("convert.py", CONVERTERS.format(check=check, writing=writing))
    project.write("test_convert.py", TESTS)
    project.write("../vault.json", VAULT)
    variables = {"API_TOKEN": "xNOTFORYOUx", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    audit = (*PROTOCOV, "audit", "--all", "--write-tests", "out_test.py", "-o", "out", "--", *PYTEST)
    result = project.shell(*audit, status=1, env=variables)
    assert leaks(project, result.stdout, result.stderr) == []
    (loss,) = (each for _, each in read_run(project.path / "out").losses() if each.field == "note")
    written = project.shell(*PYTEST, "out_test.py", status=None, env=variables).stdout
    if is_runnable:
        assert "note" not in project.shell(PYTEST[0], "-c", loss.script, env=variables).stdout.split("back:")[1]
        assert "note" in written.partition("not survive")[2]
    else:
        assert "is hidden here" in loss.script
        assert "1 skipped" in written


def test_round_trip_tests_names_of_tests_and_the_command_keep_secrets_out_of_the_run(project):
    project.with_pb2(SCHEMA).write("convert.py", CONVERTERS.format(check="message.token", writing=""))
    project.write(
        "conftest.py", "def pytest_addoption(parser): parser.addoption('--db'); parser.addoption('--api-token')"
    )
    project.write("../vault.json", VAULT)
    project.write(
        "test_convert.py",
        """
        import json, os, pytest, convert, shop_pb2
        from protocov.collectors.roundtrip import RoundTrip
        @pytest.mark.parametrize("user", [os.environ["WHO"]])
        def test_login(user):
            example = shop_pb2.Login(user=user, token=json.load(open("../vault.json"))[1])
            trip = RoundTrip(shop_pb2.Login, lambda login: convert.to_proto(login, "k"), convert.from_proto, examples=[example])
            trip.verify()
        """,
    )
    command = (*PYTEST, "--db=postgres://ci:NOTFORYOU@db/x", "--api-token", "NOTFORYOU")
    project.run(*command, options=("-o", "out"), status=1, env={"WHO": "NOTFORYOU@example.com"})
    run = read_run(project.path / "out")
    assert [(verdict.test, each.field) for verdict, each in run.losses()] == [
        ("test_convert.py::test_login[$WHO]", "note")
    ]
    assert leaks(project) == []


def test_an_example_keeps_its_secret_in_an_attribute_that_nothing_declares(project):
    project.with_pb2(SCHEMA).write("../vault.json", VAULT)
    test = """
        import json, shop_pb2
        from protocov.collectors.roundtrip import RoundTrip
        class Login:
            def __init__(self): self.token = ""
        TOKEN = json.load(open("../vault.json"))[1]
        def write(login): return shop_pb2.Login(token=login.token)
        def read(message):
            login = Login()
            login.token = {TOKEN: TOKEN + "!"}[message.token]
            return login
        def test_login():
            example = Login()
            example.token = TOKEN
            RoundTrip(shop_pb2.Login, write, read, examples=[example]).verify()
        """
    project.write("test_convert.py", test)
    project.run(*PYTEST, options=("-o", "out"), status=1)
    assert list(read_run(project.path / "out").losses())
    assert leaks(project) == []


@pytest.mark.parametrize(
    ("given", "recorded"),
    [
        (["--db-url=postgres://ci:p@ss/w@db/x"], ["--db-url=postgres://ci:***@db/x"]),
        (["redis://:hunter2@cache"], ["redis://:***@cache"]),
        (["https://ghp_0123456789abcdef@host/a"], ["https://***@host/a"]),
        (["git+https://tok3n@host/a", "ssh://git@host/a"], ["git+https://***@host/a", "ssh://git@host/a"]),
        (["root:hunter2@tcp(db:3306)/x"], ["root:***@tcp(db:3306)/x"]),
        (["https://host/a?api_key=hunter2&page=2"], ["https://host/a?api_key=***&page=2"]),
        (["--api-token", "-hunter2", "-q"], ["--api-token", "***", "-q"]),
        (["--password=two words", "--clientSecret", "x"], ["--password=***", "--clientSecret", "***"]),
        (["--accessKey=hunter2", "--dbPass", "x"], ["--accessKey=***", "--dbPass", "***"]),
        (["env", "PGPASSWORD=hunter2", "AWS_ACCESS_KEY_ID=x"], ["env", "PGPASSWORD=***", "AWS_ACCESS_KEY_ID=***"]),
        (["-Ddb.password=hunter2", "--set=token=x"], ["-Ddb.password=***", "--set=token=***"]),
        (["--db", "host=db password='a b' user=ci"], ["--db", "host=db password=*** user=ci"]),
        (["-H", "Authorization: Bearer hunter2"], ["-H", "Authorization: ***"]),
        (['{"secret": "hunter2", "a": 1}'], ['{"secret": ***, "a": 1}']),
        (["sh", "-c", "TOKEN=x pytest --key y -q"], ["sh", "-c", "TOKEN=*** pytest --key *** -q"]),
        (["--as", "someone-of-ours"], ["--as", "$WHO"]),
        *(
            (words, words)
            for words in (
                ["pytest", "-k", "token", "tests/test_auth.py::test_key", "-p", "no:cacheprovider"],
                ["--no-auth", "tests", "--keyword=a", "--tokenizer", "b", "--use-token", "--verbose"],
                ["http://localhost:8080/a", "git@host:repo"],
            )
        ),
    ],
    ids=lambda words: words[0],
)
def test_what_is_masked_in_a_command(monkeypatch, given, recorded):
    monkeypatch.setenv("WHO", "someone-of-ours")
    assert masked_command(given) == recorded


def test_a_secret_is_found_where_it_is_cut_short_and_common_text_is_not_one():
    mask = Secrets(["https://ci.test/0000000000/Zq81LmXw02Kd77aPbT"]).mask
    assert mask("got 'ZQ81LMXW02...'") == "got '***...'"
    assert mask("https://host.invalid/00000000000a") == "https://host.invalid/00000000000a"


@dataclass(slots=True)
class Account:
    name: str
    parts: list


def test_substitution_reaches_every_value_and_no_name():
    packed, struct = any_pb2.Any(), struct_pb2.Struct()
    struct.update({"first": ["second", 1234.5]})
    packed.Pack(struct)
    account = Account("third", [packed, {"fourth": b"fifth"}, decimal.Decimal("6.66"), uuid.UUID(int=777), 7, True])
    account.parts.append(datetime.date(2001, 2, 3))
    expected = ["third", "first", "second", 1234.5, "fourth", b"fifth", "6.66", 777, datetime.date(2001, 2, 3)]
    assert scalars_in(account) == expected
    copy = substituted(account, lambda each: each.upper() if isinstance(each, str) else each)
    assert scalars_in(copy)[:5] == ["THIRD", "FIRST", "SECOND", 1234.5, "FOURTH"]
