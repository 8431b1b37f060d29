"""The text records of the public surface, and what tells two of them apart.

A record maps each public thing to words that describe it:

    1:path          the first that can be given by position
    seed=-1         a default
    files!          must be given
    size:[float]    the type of an operator's argument, here a list
    @sample @frame  it may also be a data node, with a value for each sample or frame
    .epoch          an attribute, or a member of an enumeration
    same:other      another name for that; for an argument, old>new
"""

import re
import textwrap
from itertools import accumulate
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
FOLDER = ROOT / "tests/surface"
NAMES = ("c_symbols", "commands", "operators", "python")


def to_text(record):
    lines = (" ".join([name, *record[name]]) for name in sorted(record))
    options = {"subsequent_indent": "  ", "break_long_words": False, "break_on_hyphens": False}
    return "".join(textwrap.fill(line, 120, **options) + "\n" for line in lines)


def from_text(text):
    return {name: words for name, *words in map(str.split, re.split(r"\n(?! )", text.strip()))}


def _facts(words):
    """`a@b` promises `a` too."""
    return {fact for word in words for fact in accumulate(re.split("(?=@)", word))}


def _spelled_out(record):
    """So that it does not matter under which of its names a thing is described."""
    whole = dict(record)
    for alias, words in record.items():
        if words and words[-1].startswith("same:"):
            home = words[-1].removeprefix("same:")
            for name in record:
                if name == home or name.startswith(f"{home}."):
                    whole[alias + name.removeprefix(home)] = words[:-1] + record[name]
    return whole


def compare(old, new):
    """Returns what breaks programs written for `old`, and what only adds to it."""
    old, new = _spelled_out(old), _spelled_out(new)
    breaks = [f"{name} is gone" for name in sorted(old.keys() - new.keys())]
    additions = sorted(new.keys() - old.keys())
    for name in sorted(old.keys() & new.keys()):
        before, after = _facts(old[name]), _facts(new[name])
        gained = after - before
        lost = {fact for fact in before - after if not _became_optional(fact, gained)}
        if lost or any(fact.endswith("!") for fact in gained):
            breaks.append(f"{name}: {_listed(lost)} became {_listed(gained)}")
        elif before != after:
            additions.append(f"{name}: {_listed(gained)}")
    return breaks, additions


def _became_optional(fact, gained):
    stem, is_required, rest = fact.partition("!")
    pattern = f"{re.escape(stem)}(=[^@]*)?{re.escape(rest)}"
    return is_required and any(re.fullmatch(pattern, other) for other in gained)


def _listed(facts):
    return " ".join(sorted(facts)) or "nothing"
