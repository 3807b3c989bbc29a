"""Does masking take linear time? Each input is timed at one size and at four times that."""

import time
from collections.abc import Callable

from cachelint.text.personal_data import Masker, find_personal_data

NEAR_MISSES = [
    *("a", "1", " ", "1 ", "1-", "(", "a.", "a@", "a:", "\\", "路", "A ", "1 Elm ", "Calle "),
    *("password", "password=", 'password="', 'password=\\"', "key:", "://a:", "sk-", "address:"),
    *(
        "-----BEGIN PRIVATE KEY-----",
        "AB12 ",
        "cookie:",
        "--",
        "pwd=\\",
        "1-1/",
        "mysql ",
        "pwd=['",
        "tel ",
        "pin for ",
    ),
]
INPUTS: dict[str, Callable[[int], str]] = {
    "email addresses": lambda count: " ".join(f"u{n}@mail.example" for n in range(count)),
    "street addresses": lambda count: "; ".join(f"{n} Elm Street" for n in range(count)),
    "phone numbers": lambda count: ", ".join(f"+1 415 55{n:05}" for n in range(count)),
    "a row of figures": lambda count: " ".join(str(n * 7919 % 1000) for n in range(count)),
    **{repr(piece): piece.__mul__ for piece in NEAR_MISSES},
}


def seconds(text: str) -> float:
    start = time.process_time()
    Masker(["Maria Gonzalez"]).mask(text)
    list(find_personal_data(text))
    return time.process_time() - start


if __name__ == "__main__":
    seconds("Load the libraries: +1 415 555 0132, 4111 1111 1111 1111")
    print(f"{'input':32}{'5,000':>8}{'20,000':>8}  ratio (4 is linear)")
    for name, make in INPUTS.items():
        small, large = seconds(make(5_000)), seconds(make(20_000))
        print(f"{name:32}{small:8.2f}{large:8.2f}{large / small:7.1f}", flush=True)
