"""Makes ``paddle_ref/core/phi.txt`` from the installed Paddle: ``python tests/phi_facts.py``.

The headers of the C++ API give each op's arguments. Those of PIR add the ops that only files
hold, the names of results, and the attributes that a file gives as tensors.
"""

import json
import re
from pathlib import Path

FILE = Path(__file__).parents[1] / "paddle_ref" / "core" / "phi.txt"
TYPES = {
    "int": "i32",
    "int64_t": "i64",
    "float": "f32",
    "double": "f64",
    "bool": "bool",
    "string": "str",
    "DataType": "dtype",
    "DataLayout": "str",
    "Place": "place",
    "Scalar": "scalar",
    "IntArray": "i64[]",
}
# Gradients, and the forms for sparse tensors and selected rows.
LEFT_OUT = re.compile(r".*_(grad|sp|sr|intermediate)_?")


def arguments(text):
    """The type and the default of each argument in a C++ declaration, by name."""
    text = re.sub(r"const |&|\w+::", "", text)
    text = re.sub(r", optional<(Tensor\*|tuple<[^>]*>)> predefined_out.*", "", text)
    found = re.findall(r"([\w<>]+) (\w+)(?: ?= ?(\{.*?\}|\".*?\"|[^,]+))?(?:, |$)", text)
    return {name.removesuffix("_"): (kind, default) for kind, name, default in found}


def type_of(kind):
    inner = re.fullmatch(r"vector<(.*)>", kind)
    return f"{TYPES[inner[1]]}[]" if inner else TYPES[kind]


def default_of(text, kind):
    if kind in ("dtype", "place"):
        value = None if kind == "place" or text == "UNDEFINED" else text.lower()
    elif kind.startswith("str"):
        value = json.loads(text.replace("{", "[").replace("}", "]"))
    else:
        words = re.findall(r"true|false|-?[\d.]+(?:e[-+]?\d+)?", text)
        values = [json.loads(word) if word.isalpha() else float(word) for word in words]
        values = [int(each) for each in values] if kind.startswith("i") else values
        value = values if kind.endswith("[]") else values[0]
    return json.dumps(value, separators=(",", ":"))


def line(name, api, pir):
    returned, declared = api or ("", "")
    found = re.findall(r"void Build\(.*?OperationArgument &argument,? ?(.*)\);", pir)
    builds = [arguments(each) for each in found if "AttributeMap" not in each] or [{}]
    operands = re.findall(r"Value (\w+)\(\) \{ return operand_source", pir)
    inputs, attrs = [], []
    for arg, (kind, default) in (arguments(declared) if api else builds[0]).items():
        if "Tensor" in kind or kind == "Value":  # of a bare Value, no more is known
            is_optional = "optional" in kind or (kind == "Value" and bool(inputs))
            inputs.append(arg + "[]" * ("vector" in kind) + "?" * is_optional)
            continue
        in_file = builds[0].get(arg, ("Value",))[0]
        kind = type_of(kind if in_file == "Value" else in_file)
        value = f"={default_of(default, kind)}" if default else ""
        attrs.append(f"{arg}:{kind}{'*' * (arg in operands)}{value}")
    kinds = returned.split(", ")
    results = re.findall(r"Value (\w+)\(\) \{ return result", pir) if pir else ["out"]
    results = [r + "[]" * ("vector" in "".join(kinds[i : i + 1])) for i, r in enumerate(results)]
    return " | ".join([name, *map(" ".join, [inputs, attrs, results])]).rstrip()


def facts(paddle):
    include = Path(paddle.__file__).parent / "include" / "paddle"
    api, pir = {}, {}
    for header in ("api.h", "fused_api.h"):
        text = (include / "phi/api/include" / header).read_text()
        for returned, name, declared in re.findall(r"^PADDLE_API (.*?) (\w+)\((.*)\);", text, re.M):
            api[name] = returned, declared
    for header in ("pd_op.h", "manual_op.h"):
        text = (include / "fluid/pir/dialect/operator/ir" / header).read_text()
        for part in re.sub(r"\n {6,}", " ", text).split("\nclass "):
            name = re.search(r'return "pd_op.(\w+)"', part)
            if name and (header == "pd_op.h" or name[1] in api):
                pir[name[1]] = part.replace("( ", "(")
    names = {name for name in api | pir if not LEFT_OUT.fullmatch(name)}
    names -= {f"{name}_" for name in names}
    return "".join(f"{line(name, api.get(name), pir.get(name, ''))}\n" for name in sorted(names))


if __name__ == "__main__":
    import paddle

    FILE.write_text(facts(paddle), encoding="utf-8")
