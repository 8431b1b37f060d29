"""`enable_conditionals=True`. Most functions here also run on plain numbers, as the reference."""

import dataclasses
import functools
import runpy
import sys
import traceback
from collections import namedtuple

import numpy as np
import pytest

from headrace import fn, pipeline_def, types
from headrace.pipeline import do_not_convert
from helpers import samples_of

NUMBERS = [np.array(i, "i4") for i in range(12)]
Pair = namedtuple("Pair", "first second")


def run(function, batch=NUMBERS, device="cpu"):
    @pipeline_def(batch_size=len(batch), num_threads=2, seed=1, enable_conditionals=True)
    def graph():
        x = fn.external_source(lambda _: batch)
        return function(x.gpu() if device == "gpu" else x)

    return [sample.tolist() for sample in samples_of(graph().run()[0])]


def chain(x):
    if x < 3:
        y = x + 100
    elif x < 6:
        y = 7
        if x == 4:
            y += x
    else:
        y = -x
    return y + x


def logic(x):
    return (1 if (x > 2 and not x % 2) or x == 1 or False else 0) + (x if x > 99 else -x)


def guarded(x):
    return x * (2 if x < 3 and (x + np.int32([5, 1, 5]))[x] > 4 else 3)  # others would fail


def early_returns(x):
    if x == 0:
        return 50
    y = x * 2
    if x > 8:
        y += 1
    else:
        if x % 2:
            return y
        y += 1000
        if x == 4:
            return -y
    return y + x


def returns_on_both_sides(x):
    if x % 2:
        if x % 3:
            return x
        y = 1
    else:
        if not x % 4:
            return x * 10
        y = 2
    if x > 5:
        return y
    else:
        return -y


def returns_in_a_loop(x):
    for limit in (2, 5, 7, 9):
        if limit == 5:
            continue
        try:
            if x < limit:
                return x * limit
        except BaseException:
            return -1
        x = x - 1
    return x


@dataclasses.dataclass
class Box:
    value: object


def containers(x):
    slots, box = {"kept": x, "changed": x}, Box(x)
    if x > 4:
        tree = {"a": [x, Pair(x + 1, "same")], "b": Box(1)}
        slots["changed"] = x * 3
    else:
        tree = {"b": Box(x), "a": [slots["changed"] * 2, Pair(x, "same")]}
        box.value = 9
    assert tree["a"][1].second == "same"
    return tree["a"][0] + tree["a"][1].first * tree["b"].value + slots["changed"] - box.value


def closures(x):
    total = x

    def add(amount=5, *, limit=6):
        if x > limit:
            pass
        else:
            nonlocal total
            total = total + amount

    add()
    functools.partial(add, limit=2)(100)
    return total + sum([x if x > k else k for k in range(3)])


class Base:
    def shift(self, x):
        return x + 1 if x > 3 else x


class Augment(Base):
    __step = 10

    def shift(self, x):
        return super().shift(x) if x % 2 else self.__step

    def __call__(self, x):
        if x < 9:
            x = self.shift(x)
        return x


def recursive(x, depth=3):
    if depth == 0 or x < depth:
        return x
    return recursive(x - 2, depth - 1) * 2


def plain_python(x):
    items = [] if isinstance(x, str) else [1]
    if (count := len(items)) and not isinstance(x, str):
        word = "yes" if count else None
    if count > 5:
        never = 1
    with pytest.raises(UnboundLocalError):
        print(never)
    return x + len(word)


@pytest.mark.parametrize(
    "function",
    [
        *(chain, logic, guarded, early_returns, returns_on_both_sides, returns_in_a_loop),
        *(containers, closures, Augment(), plain_python),
        lambda x: x if x > 5 else 0,
    ],
)
def test_each_sample_gets_what_python_gives(function, device):
    assert run(function, device=device) == [int(function(x)) for x in NUMBERS]


def test_recursion_with_a_plain_left_operand():
    assert run(recursive) == [int(recursive(x)) for x in NUMBERS]


def test_images_as_outputs_of_both_branches(device):
    def mirror(x):
        if x[0, 0, 0] % 2:
            x = fn.flip(x)
        return x

    images = [np.full((4, 6, 1), i, "u1") + np.arange(6, dtype="u1")[:, None] for i in range(5)]
    expected = [(x[:, ::-1] if i % 2 else x).tolist() for i, x in enumerate(images)]
    assert run(lambda x: mirror(fn.reshape(x, layout="HWC")), images, device) == expected


def test_operators_without_inputs_make_a_whole_batch():
    def graph(x):
        everywhere = fn.random.uniform(seed=5)
        if x % 2:
            fed = fn.external_source(lambda _: [n * 10 for n in NUMBERS])
            return fed + (fn.random.uniform(seed=5) == everywhere)
        return types.Constant(-1)

    assert run(graph) == [i * 10 + 1 if i % 2 else -1 for i in range(12)]


def one_branch_only(x):
    if x:
        y = x
    return y + 1


def other_branch_only(x):
    if x:
        pass
    else:
        y = x
    return fn.cast(y, dtype=types.FLOAT)


def escapes(x):
    found = []
    if x:
        found.append(x + 1)
    return found[0]


def breaks(x):
    for _ in range(2):
        if x:
            break
    return x


def forgets_to_return(x):
    if x:
        return x


@do_not_convert
def exempt(x):
    return x if x else -x


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (one_branch_only, "`y` is not set in every branch"),
        (other_branch_only, "`y` is not set in every branch"),
        (escapes, "made in a branch of a condition is used outside"),
        (breaks, "`break` or `continue`"),
        (forgets_to_return, "the result is DataNode.* and None in the other"),
        (exempt, "do_not_convert"),
        (lambda x: x if x else 0.5, "same type, number of axes and layout"),
        (lambda x: x if x else x[None], "same type, number of axes and layout"),
        (lambda x: x if x + np.int32([1, 2]) else -x, "one value for each sample"),
        (lambda x: x > 0 and x, "right operand of `and` must be a bool scalar"),
        (eval("lambda x: x if x else -x"), "source of `<lambda>`, which is not available"),
    ],
)
def test_errors(function, message):
    with pytest.raises((RuntimeError, TypeError), match=message):
        run(function)


def test_unlike_samples_of_one_branch_are_not_blamed_on_the_other(tmp_path):
    files = [tmp_path / "bytes.npy", tmp_path / "ints.npy"]
    np.save(files[0], np.uint8([1]))
    np.save(files[1], np.int32([1]))

    def graph(number):
        x = fn.readers.numpy(files=files)
        return fn.copy(x) if number >= 0 else x

    with pytest.raises(RuntimeError, match="the true one gives both"):
        run(graph, NUMBERS[:2])


def test_a_function_without_source_runs_if_it_tests_no_node():
    assert run(eval("lambda x: x + 1")) == list(range(1, 13))


def test_errors_point_at_the_right_line():
    def graph(x, bad_call):
        if x > 3:
            x = x.unknown if bad_call else x[5]
        return x

    with pytest.raises(AttributeError) as caught:
        run(lambda x: graph(x, True))
    own = [frame for frame in traceback.extract_tb(caught.tb) if frame.filename == __file__]
    assert "x.unknown" in own[-1].line
    with pytest.raises(IndexError, match=r"x = x\.unknown if bad_call else x\[5\]"):
        run(lambda x: graph(x, False))


def random_chain(chance, length, indent):
    """An `elif` chain whose conditions are nodes or plain, and whose branches may return."""
    lines = []
    for i in range(length):
        plain = ["False", "False", "False", "x is not None"][chance.integers(4 if i > 2 else 3)]
        test = plain if chance.random() < 0.15 else f"x == {chance.integers(40)}"
        head = (
            "else"
            if 0 < i == length - 1 and chance.random() < 0.5
            else f"{'el' * (i > 0)}if {test}"
        )
        lines += [f"{indent}{head}:", f"{indent}    y = y * 2 + {i}"]
        if len(indent) < 8 and chance.random() < 0.1:
            lines += random_chain(chance, 3, indent + "    ")
        if chance.random() < 0.2:
            lines.append(f"{indent}    return y - x")
    return lines


@pytest.mark.parametrize("seed", range(24))
def test_elif_chains_of_any_length_act_as_on_plain_numbers(seed, tmp_path):
    chance = np.random.default_rng(seed)
    lines = random_chain(chance, [2, 5, 20, 45][seed % 4], "    ")
    path = tmp_path / "chain.py"
    path.write_text("\n".join(["def chain(x):", "    y = x + 1", *lines, "    return y + 1000\n"]))
    function = runpy.run_path(str(path))["chain"]
    numbers = [np.array(i, "i4") for i in range(40)]
    assert run(function, numbers) == [function(x) for x in numbers]


def test_an_exception_that_leaves_an_elif_chain_leaves_its_branches():
    def recovers(x):
        try:
            if x == 1:
                x + 1
            elif x == 2:
                x + 2
            elif x == 3:
                raise KeyError
        except KeyError:
            pass
        return x * 2

    assert run(recovers) == [2 * x for x in NUMBERS]


NEWER_SYNTAX = """
def generic[T](x: T, *rest: T) -> T:
    if x > 5:
        x = x + len(T.__name__)
    return x


class Box[T]:
    def twice[U](self, x: U) -> U:
        return x * 2 if x > 5 else x


def in_a_generic_class(x):
    return Box().twice(x)
"""


@pytest.mark.skipif(sys.version_info < (3, 12), reason="the syntax is newer")
@pytest.mark.parametrize("name", ["generic", "in_a_generic_class"])
def test_functions_with_type_parameters(tmp_path, name):
    (tmp_path / "newer.py").write_text(NEWER_SYNTAX)
    function = runpy.run_path(str(tmp_path / "newer.py"))[name]
    assert run(function) == [function(int(x)) for x in NUMBERS]
