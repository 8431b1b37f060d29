"""The schemas of DALI's documented operators, for recording.py. It needs a Python with DALI."""

import ast
from types import ModuleType

from nvidia.dali import backend, fn, ops


def default_of(schema, name):
    if not schema.HasArgumentDefaultValue(name):
        return None
    text = schema.GetArgumentDefaultValueString(name)
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return float(text) if text.lstrip("-") in ("inf", "nan") else text


def argument_of(schema, name):
    if schema.IsDeprecatedArg(name):
        return {}  # only its name is compared
    return {
        "holds_floats": "FLOAT" in schema.GetArgumentType(name).name,
        "is_list": schema.GetArgumentType(name).name.endswith("_VEC"),
        "default": default_of(schema, name),
        "required": not schema.IsArgumentOptional(name),
        "per_sample": schema.IsTensorArgument(name),
        "per_frame": schema.ArgSupportsPerFrameInput(name),
    }


def described(schema, devices):
    return {
        "devices": devices,
        "min_inputs": schema.MinNumInput(),
        "max_inputs": schema.MaxNumInput(),
        "arguments": {name: argument_of(schema, name) for name in schema.GetArgumentNames()},
    }


def registered():
    devices = {}
    for device, names in [
        ("cpu", backend.RegisteredCPUOps()),
        ("gpu", backend.RegisteredGPUOps()),
        ("mixed", backend.RegisteredMixedOps()),
    ]:
        for name in names:
            devices.setdefault(name, []).append(device)
    devices["readers__TFRecord"] = devices["TFRecordReader"] = ["cpu"]  # registered as private
    return devices


def paths_in(module):
    for name, member in vars(module).items():
        path = f"{module.__name__}.{name}"
        if name.startswith("_") or name == "hidden":
            continue
        if isinstance(member, ModuleType):
            yield from paths_in(member) if member.__name__ == path else ()
        elif hasattr(member, "_schema_name") or hasattr(member, "schema_name"):
            yield path.removeprefix("nvidia.dali.")


def names():
    """Also of the hidden and the deprecated operators."""
    public = [name for name in registered() if not backend.GetSchema(name).IsInternal()]
    return {"schemas": sorted(public), "python": sorted([*paths_in(fn), *paths_in(ops)])}


def documented():
    devices = registered()
    schemas = {name: backend.GetSchema(name) for name in devices}
    shown = {name: s for name, s in schemas.items() if not (s.IsDocHidden() or s.IsInternal())}
    return {name: described(s, devices[name]) for name, s in shown.items()}
