"""A list item's number as its reader sees it."""

_ROMAN = [
    *[(1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")],
    *[(40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")],
]


def numeral(number: int, style: str) -> str:
    """`style` is as in HTML's `<ol type>`: a, A, i or I. Any other gives digits."""
    if style in ("a", "A") and 0 < number <= 26:
        return chr(ord(style) + number - 1)
    if style in ("i", "I") and 0 < number < 4000:
        letters = ""
        for value, sign in _ROMAN:
            times, number = divmod(number, value)
            letters += sign * times
        return letters.upper() if style == "I" else letters
    return str(number)
