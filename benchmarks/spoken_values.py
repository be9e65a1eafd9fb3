"""`find_values` on the `spoken~written` pairs of NeMo-text-processing: python spoken_values.py FOLDER

The written side is for display, so each kind has a reader of what it means. A pair is right where the
first value found has that meaning. A pair whose written side has no value of ours counts as wrong.
"""

import re
import sys
from datetime import datetime
from decimal import Decimal
from pathlib import Path

from markdown_table import print_header, print_row

import fstslu

NOW = datetime(2027, 1, 1)
MONTHS = {
    "en": "january february march april may june july august september october november december".split(),  # noqa: SIM905
    "fr": "janvier février mars avril mai juin juillet août septembre octobre novembre décembre".split(),  # noqa: SIM905
}
SCALES = {
    "en": {"thousand": 3, "million": 6, "billion": 9, "trillion": 12},
    "fr": {"million": 6, "milliard": 9, "billion": 12},
}
WORDS = {
    "zero": 0,
    "zéro": 0,
    "un": 1,
    "une": 1,
    "one": 1,
    "deux": 2,
    "neuf": 9,
    "40 trois": 43,
    "XIX": 19,
    "XX": 20,
}
CURRENCIES = {
    "$": "USD",
    "dollar": "USD",
    "€": "EUR",
    "euro": "EUR",
    "£": "GBP",
    "¥": "JPY",
    "₩": "KRW",
    "won": "KRW",
}
CURRENCIES |= {"yuan": "CNY", "CHF": "CHF"}


def number(written, language):
    for word, value in WORDS.items():
        if re.match(rf"{word}(\b|ᵉ)", written):
            return value
    digits = re.search(r"-?[\d.,][\d., ]*", written)[0].replace(" ", "").replace(",", ".")
    value = Decimal(digits)
    value = value.scaleb(sum(power for word, power in SCALES[language].items() if word in written))
    return int(value) if value == int(value) else float(value)


def money(written, language):
    currency = next(code for sign, code in CURRENCIES.items() if sign in written)
    return {"amount": number(written, language), "currency": currency}


def date(written, language):
    if written.isdecimal():
        return int(written)
    month = next((at for at, name in enumerate(MONTHS[language], 1) if name in written), None)
    if quarter := re.match(r"Q(\d) ", written):
        month, written = 3 * int(quarter[1]) - 2, written[2:]
    numbers = [int(found) for found in re.findall(r"[0-9]+", written)]
    day, year = next((n for n in numbers if n < 32), 1), next((n for n in numbers if n > 31), NOW.year)
    return month and f"{year}-{month:02}-{day:02}"


def time(written, language):
    hour, minute = re.search(r"(\d+)(?::| h ?)(\d*)", written).groups()
    hour = int(hour) % 12 + 12 * ("p.m." in written) if ".m." in written else int(hour)
    return f"{hour:02}:{int(minute or 0):02}"


def telephone(written, language):
    return re.sub(r"[ -]", "", written.removeprefix("ssn is"))


READERS = {
    "cardinal": number,
    "ordinal": number,
    "decimal": number,
    "money": money,
    "date": date,
    "time": time,
}
READERS["telephone"] = telephone


def main(folder):
    print_header("Language", "Cardinals and ordinals", "Other kinds", *READERS)
    for language in MONTHS:
        counts = {}
        for kind, reader in READERS.items():
            lines = (folder / language / f"{kind}.txt").read_text(encoding="utf-8").splitlines()
            right = 0
            for spoken, written in (line.split("~") for line in lines):
                found = [it.value for it in fstslu.find_values(spoken, language, now=NOW)]
                if found[:1] == [reader(written, language)]:
                    right += 1
                else:
                    print(f"{language} {kind}: {spoken} ~ {written}: {found}", file=sys.stderr)
            counts[kind] = right, len(lines)
        whole = [counts[kind] for kind in ("cardinal", "ordinal")]
        others = [count for kind, count in counts.items() if kind not in ("cardinal", "ordinal")]
        shares = [
            f"{100 * sum(r for r, _ in group) / sum(n for _, n in group):.1f}%" for group in (whole, others)
        ]
        print_row(language, *shares, *(f"{right}/{total}" for right, total in counts.values()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
