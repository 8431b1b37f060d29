"""The schemas of DALI's documented operators, for recording.py. It needs a Python with DALI."""

import ast

from nvidia.dali import backend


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


def documented():
    devices = {}
    for device, names in [
        ("cpu", backend.RegisteredCPUOps()),
        ("gpu", backend.RegisteredGPUOps()),
        ("mixed", backend.RegisteredMixedOps()),
    ]:
        for name in names:
            devices.setdefault(name, []).append(device)
    devices["readers__TFRecord"] = devices["TFRecordReader"] = ["cpu"]  # registered as private
    schemas = {name: backend.GetSchema(name) for name in devices}
    shown = {name: s for name, s in schemas.items() if not (s.IsDocHidden() or s.IsInternal())}
    return {name: described(s, devices[name]) for name, s in shown.items()}
