"""Text meant for another window, as a person types it: which keys, and how far apart."""

import math

from textual.keys import _character_to_key

_WORDS = """
a a a a an and add all also approve again at go good grant got ok on of or oh no not now so to do
use branch data extra idea two too who Add Also Ask A A API OK Oh Good Great Do Don't Thanks I
fix box quit request 1 2 3 10 v2 src/app a/b draft reopen main 好 用a方案 可以， 先别发。 方案：
""".split()  # noqa: SIM905
_MARKS = ["", "", "", "", "", "", ",", ".", "!", "?", ":", "\n", "\n", "\t"]
_NAMES = {"\n": "enter", "\t": "tab", "\b": "backspace"}
# A first key with a longer pause after it is the very thing that a deliberate press looks like.
LONGEST_FIRST_GAP = 0.44


def key_for(character):
    return _NAMES.get(character) or _character_to_key(character)


def message(chance):
    words = [chance.choice(_WORDS) + chance.choice(_MARKS) for _ in range(chance.randint(2, 7))]
    text = " ".join(words).replace("\n ", "\n")
    if chance.random() < 0.3:
        at = chance.randrange(1, len(text))
        text = text[:at] + chance.choice("aogx") + "\b" + text[at:]
    return text + chance.choice(["", "\n", "\n", " a", " o"])


def keystrokes(text, chance, words_a_minute):
    """Each character, with the seconds before it. The typist stops to think between words."""
    mean = 12 / words_a_minute
    for index, character in enumerate(text):
        before = text[index - 1]
        gap = mean * chance.lognormvariate(-(0.35**2) / 2, 0.35)
        if index == 0:
            gap = 10
        elif not (character.isascii() or before.isascii()):
            gap = 0.001  # an input method commits a phrase at once
        elif index == 1:
            gap = min(gap, LONGEST_FIRST_GAP)
        elif index > 3 and (before == " " or character == "\n") and chance.random() < 0.3:
            gap = math.exp(chance.uniform(math.log(0.4), math.log(5)))
        elif index > 3 and chance.random() < 0.05:
            gap = chance.uniform(0.4, 1.9)
        yield character, gap


def through_a_slow_link(strokes, chance):
    """Now and then the link stalls, and what was typed meanwhile arrives together."""
    held = []
    for index, (character, gap) in enumerate(strokes):
        held.append((character, gap))
        if index < 2 or chance.random() < 0.4:
            yield held[0][0], min(sum(gap for _, gap in held), 1.9) if index else gap
            yield from ((character, 0.001) for character, _ in held[1:])
            held = []
    yield from ((character, 0.001) for character, _ in held)
