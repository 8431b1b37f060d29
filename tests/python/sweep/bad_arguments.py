"""Spoils the sweep's cases with values that a faulty script might give, and runs them.

    python bad_arguments.py DEVICE FIRST LAST

Each trial depends only on its number, and is printed before it runs. The process ends early, with
a status other than 0, if a trial crashes, hangs or raises anything but a proper error.
"""

import dataclasses
import math
import random
import resource
import signal
import sys
import warnings
from pathlib import Path
from types import ModuleType, SimpleNamespace

import numpy as np
from sweep_case import FAMILIES, Case, arrays, cases_of, run_case

import headrace
from headrace import _native, errors

SPARE_BYTES = 256 << 20
PROCESSOR_SECONDS, CLOCK_SECONDS = 20, 100  # for one trial

INTEGERS = [0, 1, -1, 2, 3, -2, 7, -100, 1000, 2**16, 2**31 - 1, -(2**31), 2**32 + 1, 2**63 - 1]
FLOATS = [0, 1, -1, 0.5, -0.3, 2.5, 1e-9, 1e-40, 1e3, 3e9, -3e9, 3e38, -3e38]
FLOATS += [math.nan, math.inf, -math.inf]
LAYOUTS = ["", "C", "HW", "WH", "ft", "xy", "HWC", "CHW", "FHW", "HHH", "ABC", "FHWC", "DHWC"]
LAYOUTS += ["CDHW", "FCHW", "CFHW", "xyXY", "xyWH", "FDHWC", "xyzXYZ", "ABCDEFGHIJKLMNOPQ"]
WORDS = ["", "?", "F", "pad", "trim_to_shape", "constant", "wrap", "reflect", "valid", "box"]
WORDS += ["not_larger", "not_smaller", "stretch", "overlap", "center", "htk"]
DTYPES = ["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]
VALUES = {
    "bool": [False, True],
    "int": INTEGERS,
    "float": FLOATS,
    "str": WORDS,
    "layout": LAYOUTS,
    "dtype": range(-1, 14),
    "image_type": range(-1, 6),
    "interpolation": range(-1, 7),
}


def further_cases(fn):
    """The operators that the sweep leaves out, as they draw numbers or DALI cannot run them."""
    images = arrays([(12, 15, 3), (9, 8, 3)], np.uint8)
    masks = [image[..., 0] // 100 for image in images]
    boxes = [np.float32([[0.1, 0.2, 0.5, 0.6], [0.4, 0.3, 0.9, 0.8]])] * 2
    labels, sizes = [np.int32([3, 7])] * 2, [np.int64([12, 15])] * 2
    maps = arrays([(6, 7)] * 2, np.float32)
    blocks = [np.uint8([0x1F, 7, 1, 0, 0, 0x50, 1, 2, 3, 4, 5])] * 2  # LZ4, for 25 bytes
    experimental = fn.experimental
    for graph, *batches in [
        (fn.batch_permutation,),
        (fn.random.beta,),
        (fn.random.choice, labels),
        (fn.random.coin_flip, labels),
        (fn.random.uniform, labels),
        (fn.random_crop_generator, sizes),
        (fn.segmentation.random_mask_pixel, masks),
        (fn.segmentation.random_object_bbox, masks),
        (fn.ssd_random_crop, images, boxes, labels),
        (lambda x, y: fn.random_bbox_crop(x, y, bbox_layout="xyXY"), boxes, labels),
        (lambda x: fn.random_resized_crop(x, size=[5, 6]), images),
        (
            lambda x: fn.roi_random_crop(x, roi_start=[1, 2], roi_end=[4, 4], crop_shape=[5, 5]),
            masks,
        ),
        (lambda x: fn.crop_mirror_normalize(x, crop=[4, 5], mean=[1, 2, 3]), images),
        (lambda x: fn.expand_dims(x, axes=[0]), images),
        (lambda x: fn.reshape(x, shape=[-1, 3]), images),
        *(
            (lambda x, name=name, value=value: fn.adjust(x, operations=[name], value=value), images)
            for name, value in [
                ("affine", [9, 0, 0, 1, 0, 0]),
                ("perspective", [0.5] * 9),
                ("posterize", 2),
                ("sharpness", 2),
                ("equalize", 0),
            ]
        ),
        (lambda x: fn.lookup_patches(x, values=[1] * 768, patch_size=1), images),
        (lambda x: fn.lookup_planes(x, values=[1] * 768), images),
        (lambda x: fn.pad_and_crop(x, size=[5, 6]), images),
        (lambda x: fn.pad_border(x, padding=[1, 2, 3, 4]), images),
        (fn.random_erasing, images),
        (fn.shapes, images),
        (fn.zeros,),
        (lambda x: fn.get_property(x, key="layout"), images),
        (lambda x, y: fn.mixup(x, y[0], num_classes=9), [images[0]] * 2, labels),
        (lambda x, y: fn.cutmix(x, y[0], num_classes=9), [images[0]] * 2, labels),
        (experimental.dilate, images),
        (experimental.erode, images),
        (experimental.median_blur, images),
        (experimental.remap, images, maps, maps),
        (lambda x: experimental.inflate(x, shape=[5, 5]), blocks),
        (lambda x: experimental.resize(x, size=[5, 6]), images),
        (lambda x: experimental.warp_perspective(x, matrix=np.eye(3).ravel()), images),
    ]:
        yield Case("", graph, batches, on_gpu=min(len(batches), 1))


class Meddler:
    """Stands for `fn`, and lets `on_call(schema, arguments)` change each call's arguments."""

    on_call = staticmethod(lambda schema, arguments: None)

    def __init__(self, module):
        self._module = module

    def __getattr__(self, name):
        found = getattr(self._module, name)
        if isinstance(found, ModuleType):
            return Meddler(found)

        def call(*inputs, **arguments):
            Meddler.on_call(_native.find_schema(found.schema_name), arguments)
            return found(*inputs, **arguments)

        return call


def cases_by_operator(*more):
    dali = SimpleNamespace(__name__="headrace", fn=Meddler(headrace.fn), types=headrace.types)
    cases = [case for family in FAMILIES for case in cases_of(family, dali)]
    found = {}
    for case in [*cases, *further_cases(dali.fn), *more]:
        called = []
        Meddler.on_call = lambda schema, _, called=called: called.append(schema)
        with headrace.Pipeline(1, 1, None):
            case.graph(*[headrace.fn.external_source() for _ in case.batches])
        for schema in called:
            found.setdefault(schema.alias_of or schema.name, []).append(case)
    return found


def bad_array(array, rng):
    shape, axis = list(array.shape), rng.randrange(array.ndim or 1)
    match rng.randrange(6):
        case 0:
            return array.astype(rng.choice(DTYPES))
        case 1:
            shape.insert(rng.randint(0, array.ndim), rng.choice([0, 1, 2]))
        case 2:
            del shape[axis : axis + rng.choice([1, 9])]
        case 3 | 4:
            shape[axis : axis + 1] = [rng.choice([0, 0, 1, 2, 5])]
        case _:
            array = array.copy()
            value = np.array(rng.choice(FLOATS if array.dtype.kind == "f" else INTEGERS))
            array.reshape(-1)[rng.randrange(3) :: rng.choice([1, 2, 7])] = value.astype(array.dtype)
    return np.resize(array, shape)


def with_bad_input(case, rng):
    batches, which = list(case.batches), rng.randrange(len(case.batches))
    layouts = [*case.layouts, *[""] * len(batches)]
    seed = rng.random()  # one for all samples, which must agree in type and rank
    if rng.random() < 0.8:
        batches[which] = [bad_array(array, random.Random(seed)) for array in batches[which]]
    first = batches[which][0]
    if len(layouts[which]) != first.ndim or rng.random() < 0.3:
        layouts[which] = rng.choice([name for name in LAYOUTS if len(name) in (0, first.ndim)])
    print(f"  input {which}: {first.dtype} {first.shape} {layouts[which]!r} {first.flat[:3]}")
    return dataclasses.replace(case, batches=batches, layouts=tuple(layouts))


def bad_argument(info, old, rng):
    pool = VALUES[info.kind]
    if isinstance(old, list | tuple | np.ndarray) and np.size(old) and rng.random() < 0.6:
        value = np.array(old, dtype=object)
        value.flat[rng.randrange(value.size)] = rng.choice(pool)
        value = value.tolist()
    elif info.is_list:
        count = rng.choice([0, 1, 2, 2, 2, 3, 3, 4, 6, 20])
        value = rng.choice([rng.choices(pool, k=count), [rng.choice(pool)] * count])
    else:
        value = rng.choice(pool) if old is None or rng.random() < 0.9 else None
    if value is None or not info.per_sample or info.kind in ("str", "layout") or rng.random() < 0.7:
        print(f"  {info.name}={value!r:.200}")
        return value
    array = np.array(value, np.float32 if info.kind == "float" else None)
    array = bad_array(array, rng) if rng.random() < 0.4 else array
    layout = (
        "F".ljust(array.ndim, "*") if info.per_frame and array.ndim and rng.randrange(2) else ""
    )
    print(f"  {info.name}=node {array.dtype} {array.shape} {layout!r} {array.flat[:6]}")
    return headrace.fn.external_source(lambda _: array, batch=False, layout=layout)


def run_trial(number, operator, cases, device):
    rng = random.Random(number)
    case = rng.choice(cases)
    print(f"trial {number}: {operator}, from the case {case.name!r}")
    spoils_input = case.batches and rng.random() < 0.4

    def spoil_arguments(schema, arguments):
        if operator != (schema.alias_of or schema.name):
            return
        infos = [info for info in schema.arguments if not (info.is_hint or info.renamed_to)]
        infos = [info for info in infos if info.name not in ("seed", "preserve")]
        count = rng.choice([0, 0, 1] if spoils_input else [1, 1, 2, 3])
        for info in rng.sample(infos, min(count, len(infos))):
            old = arguments.get(info.name, info.default)
            arguments[info.name] = bad_argument(info, old, rng)

    Meddler.on_call = spoil_arguments
    try:
        case = with_bad_input(case, rng) if spoils_input else case
        run_case(case, headrace, device if case.on_gpu else "cpu")
    except (errors.Error, MemoryError) as error:  # NumPy's copy of a result may not fit
        if isinstance(error, errors.InternalError | errors.CudaError):
            raise
        print("  refused")


def main(device, first, last):
    sys.stdout.reconfigure(line_buffering=True)
    warnings.simplefilter("ignore")
    operators = sorted(cases_by_operator().items())
    if device == "cpu":  # CUDA reserves far more addresses than it uses
        used = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_DATA, (used + SPARE_BYTES,) * 2)
    for number in range(int(first), int(last) + 1):
        signal.setitimer(signal.ITIMER_PROF, PROCESSOR_SECONDS)
        signal.alarm(CLOCK_SECONDS)
        run_trial(number, *operators[number % len(operators)], device)


if __name__ == "__main__":
    main(*sys.argv[1:])
