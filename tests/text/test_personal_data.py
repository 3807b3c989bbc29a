import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cachelint.text.personal_data import MAY_HOLD, Masker, find_personal_data

KEY = "q7Zp2LmX9vB4nR8tK3wY6cD1"

# What has to go is between the marks.
PRIVATE = [
    "AWS_SECRET_ACCESS_KEY=«madeUp/Value0+madeUp». Refund it",
    "api_key=«plainword»&page=2",
    "export DB_PASSWORD_PROD='«two words»'",
    '{"password": "«correct horse, battery»", "user": "a"}',
    '{"clientSecret":"«abc»"}',
    "{'apiKey': '«zzz-top»'}",
    '{"token": "«a81f0c»"}',
    "config['password'] = '«sunshine»'",
    "password: «sunshine»",
    "client_secret: >-\n  «sunshine»",
    "GITHUB_TOKEN=«sunshine» MYSQL_PASS=«letmein»",
    '{"token": "«sunshine»", "passwords": [«"alpha", "beta"»]}',
    '{"name": "DB_PASSWORD", "value": "«sunshine»"}',
    "mysql -uroot -p«sunshine»",
    "the password for my account is «Hunter2»",
    "phone: «9123 4567»",
    "I live at «8 maple drive», not at «Elm Street 14»",
    "**Password:** «sunshine»",
    "<password>«sunshine»</password>",
    "Server=db;User Id=sa;Pwd=«sunshine»;",
    "mysql --password «sunshine» shop",
    "curl -u ada:«sunshine» https://host",
    "my password is «sunshine» and it fails",
    "I changed my password to «Tr0ub4dor» today",
    "Mi contraseña es «gato1234»",
    "我的密码是«gato1234»",
    "my PIN is «4821»",
    "Authorization: «Basic YWRhOnN1bnNoaW5l»",
    "-H 'X-Api-Key: «sunshine»'",
    "X-Auth-Token: «sunshine»",
    "Cookie: «sid=abc; theme=dark»",
    "send Bearer «abc.def.g1h» with it",
    "postgres://admin:«Hunter2Hunter2»@db/prod",
    "redis://:«p@ss/w:rd»@cache:6379",
    "admin:«sunshine»@db:5432",
    "https://host/file?sv=1&sig=«a8%2Bf0c»&se=2",
    "https://host/cb?access_token=«sunshine»&state=x",
    f"https://hooks.example/T01/«{KEY}»",
    f"use «sk-proj-{KEY}».",
    "«-----BEGIN RSA PRIVATE KEY-----\nMIIEow8sT+/\nAbC=\n-----END RSA PRIVATE KEY-----» ok",
    "call «415 555 0132».",
    "call «(415) 555-0132» or «555-123-4567» or «555-0132»",
    "call «4155550132»",
    "flat 12 «415 555 0132» now",
    "«415 555 0132» «212 555 0188»",
    "tel:«+44 20 7946 0958»",
    "«+49 (0)30 901820», «0049 30 901820», «030/901820»",
    "«07700 900123» or «06 12 34 56 78» or «06.12.34.56.78»",
    "llama al «612 345 678»",
    "电话«13812345678»。",
    "«010-1234-5678»로 연락",
    "«415\u00a0555\u00a00132»",
    "I live at «14 Elm Street», near you",
    "ship to «221b baker street» please",
    "«1600 Pennsylvania Avenue NW, Washington, DC 20500»",
    "«350 5th Ave, Apt 4B, New York, NY 10118»",
    "«10 Downing St, London SW1A 2AA»",
    "«742 Evergreen Terrace» and «9 Mill Close» and «PO Box 4410»",
    "«12 rue de la Paix, 75002 Paris»",
    "«Hauptstraße 5, 10115 Berlin» und «Berliner Str. 12a»",
    "vivo en «Calle de Alcalá, 42» y «Via Roma 10»",
    "«500 El Camino Real, Santa Clara, CA 95053» or «One Harbour Way»",
    "«Unter den Linden 77, 10117 Berlin», «Mannerheimintie 12»",
    "CREATE USER ada IDENTIFIED BY '«sunshine»'",
    "https://hooks.slack.com/services/«T01/B02/madeupvalue»",
    "«北京市朝阳区建国路88号»",
    "«테헤란로 152»",
    '{"shipping_address": "«Kaivokatu 8, Helsinki»"}',
    "«ada@mail.example», «o'brien@mail.example», «josé@correo.example»",
    "?to=«ada%40mail.example»",
    "«4111 1111 1111 1111», «DE89 3704 0044 0532 0130 00», «078-05-1120»",
]


@pytest.mark.parametrize("marked", PRIVATE)
@pytest.mark.parametrize("wrap", [str, lambda text: json.dumps(f"a\n{text}", ensure_ascii=False)])
def test_private_text_is_masked_also_inside_json(marked, wrap):
    masked = Masker().mask(wrap(marked.replace("«", "").replace("»", "")))
    for part in marked.split("«")[1:]:
        value = part.partition("»")[0]
        assert not any(word in masked for word in value.split() if len(word) > 3), masked
    assert "<" in masked


@pytest.mark.parametrize(
    "text",
    [
        "Refund 10 items for $1,250,000.50 on 2026-07-06 09:00, or 06.07.2026.",
        "What is 1234567 times 3.14159265358?",
        "I forgot my password and my PIN is blocked. How do I reset my password?",
        'settings: {"max_tokens": 100, "temperature": 0}',
        "The key: practice. A monkey: 1234.",
        "It is a 5 minute drive, or 2 days in court.",
        "See https://host:8080/a/b and sort 1 2 3 4 5 6 7 8 9 10 11 12.",
    ],
)
def test_ordinary_text_stays(text):
    assert Masker().mask(text) == text


def test_a_value_keeps_its_stand_in():
    masker = Masker()
    assert masker.mask("a@x.example b@x.example") == "<email-1> <email-2>"
    assert masker.mask("b@x.example pwd=one") == "<email-2> pwd=<secret-1>"


@pytest.mark.parametrize(
    ("value", "text", "masked"),
    [
        ("Maria Gonzalez", "Maria Gonzalez? Hi Maria!", "<slot-1> <slot-2>? Hi <slot-1>!"),
        ("Maria Gonzalez", "GONZALEZ's maria_x", "<slot-1>'s <slot-2>_x"),
        ("Ann Lee", "Annual sleep", "Annual sleep"),
        ("Jean-Luc de Vries", "Luc, de nada", "<slot-1>, de nada"),
        ("José", r'{"to": "Jos\u00e9\nJosé"}', r'{"to": "<slot-1>\n<slot-2>"}'),
        ("王伟", "王伟您好", "<slot-1>您好"),
        ("Maria", "你好Maria。", "你好<slot-1>。"),
        ("Ada Byron (AC-1815)", "Ada has AC-1815", "<slot-1> has <slot-2>"),
        ("ann lee", "Hi Ann", "Hi <slot-1>"),
        ("ada1815", "Hi ada1815", "Hi <slot-1>"),
        ("2 seats for Ada", "2 seats for Ada", "2 seats for <slot-1>"),
        ("7", "7 days", "7 days"),
        (" ", "a b", "a b"),
    ],
)
def test_slot_values(value, text, masked):
    assert Masker([value]).mask(text) == masked


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (f"Use sk-{KEY}", "secret"),
        (f'{{"api_key": "{KEY}"}}', "secret"),
        (f"Authorization: Bearer {KEY}", "secret"),
        ("postgres://admin:Hunter2Hunter2@db.shop.example/prod", "password"),
        ("my password is Tr0ub4dor", "password"),
        ("Mail ada@mail.example.", "email"),
        ("Call 415 555 0132.", "phone"),
        ("Call +44 20 7946 0958.", "phone"),
        ("We charged 4111 1111 1111 1111.", "card"),
    ],
)
def test_the_rules_see_what_is_evidently_private(text, kind):
    assert [found.kind for found in find_personal_data(text)] == [kind]
    assert pl.Series([text]).str.contains(MAY_HOLD).item()


@pytest.mark.parametrize(
    "text",
    [
        "Visit us at 14 Elm Street, write to support@shop.example or call 1-800-555-0199.",
        "api_key=YOUR_KEY",
        'client = OpenAI(api_key="sk-xxxxxxxxxxxxxxxxxxxx1")',
        'password = os.environ["DB_PASSWORD_2"]; secret = settings.oauth2_secret',
        "Authorization: Bearer <token123456> or Bearer $ACCESS_TOKEN_V2",
        "AWS_ACCESS_KEY_ID=AKIAIOSFODNN7EXAMPLE",
        "postgres://user:password@db.host.example/app",
        "-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----",
        "CONSTRAINT pk_customer_orders_2024; npm i react@18.2.0; git@github.com:a/b",
        "Order 4155550132 shipped on 01-02-2026. Sizes: 100 200 3000. x=2+12345678901",
    ],
)
def test_the_rules_see_nothing_in_a_companys_details_or_an_example(text):
    assert list(find_personal_data(text)) == []


@given(st.lists(st.sampled_from([*PRIVATE, " ", "\n", '"', "\\"]), max_size=5))
def test_whatever_the_rules_find_is_masked_and_passes_the_quick_pattern(pieces):
    text = "".join(pieces).replace("«", "").replace("»", "")
    masked = Masker().mask(text)
    for found in find_personal_data(text):
        assert masked.count(found.text) < text.count(found.text)
        assert pl.Series([text]).str.contains(MAY_HOLD).item()
