"""Damages the files of models at random, under a memory cap: ``fuzz_readers.py ROUNDS MODEL...``.

A reader may accept what it gets, or raise one of our errors that names the file. Nothing else.
"""

import collections
import json
import random
import resource
import sys
import tempfile
from pathlib import Path

from paddle_ref.core.errors import Error, Unimplemented
from paddle_ref.inference.formats import find_model, host_nodes, load_model, read_shape_ranges
from paddle_ref.inference.formats.messages import new_message
from paddle_ref.inference.support import require_supported

NUMBERS = [0, 1, -1, 2, 7, 99, -(2**31), 2**31 - 1]
VALUES = [*NUMBERS, 2**40, 10**30, 0.5, float("nan"), None, True, "", "x", "\x1b", [], [[]], {}]
RANGES = b'shape_range_info {\n name: "x"\n min_shape: 1\n max_shape: 8\n opt_shape: 2\n}\n' * 3


def with_damaged_bytes(content, rng):
    content = bytearray(content)
    at = rng.randrange(len(content) if rng.random() < 0.7 else min(len(content), 40))
    new = rng.choice(
        [rng.randbytes(1), rng.randbytes(4), b"\xff" * 9, b"", content[at : at + 9] * 2]
    )
    content[at : at + rng.choice([len(new), len(new), 1, len(content)])] = new
    return bytes(content)


def with_damaged_entry(content, rng):
    """Still valid JSON, so that the damage gets past the parser."""
    document = json.loads(content)
    parent = document["program"]["regions"][0]["blocks"][0]["ops"]
    while True:
        key = rng.choice(list(parent)) if isinstance(parent, dict) else rng.randrange(len(parent))
        if not isinstance(parent[key], dict | list) or not parent[key] or rng.random() < 0.15:
            break
        parent = parent[key]
    if rng.random() < 0.25:
        del parent[key]
    else:
        parent[key] = rng.choice(VALUES)
    return json.dumps(document).encode()


def with_damaged_field(content, rng):
    """Still valid protobuf."""
    program = new_message("Program").FromString(content)
    message = rng.choice(program.blocks)
    while fields := message.ListFields():
        field, value = rng.choice(fields)
        is_repeated = hasattr(value, "append")
        if rng.random() < 0.15:
            value.pop(rng.randrange(len(value))) if is_repeated else message.ClearField(field.name)
        elif field.message_type:
            message = rng.choice(value) if is_repeated else value
            continue
        else:
            new = rng.choice(
                ["", "x", "relu", "\x1b"] if field.type == field.TYPE_STRING else NUMBERS
            )
            value.append(new) if is_repeated else setattr(message, field.name, new)
        break
    return program.SerializeToString()


def outcome(read, folder):
    try:
        read()
    except Error as error:
        assert str(folder) in str(error) or isinstance(error, Unimplemented), error
        assert "\x1b" not in str(error) and "more memory" not in str(error), error
        return "refused"
    return "accepted"


def fuzz(model, rounds, folder):
    originals = [path.read_bytes() for path in find_model(model)]
    paths = folder / "program", folder / "weights"
    structured = with_damaged_entry if originals[0].startswith(b"{") else with_damaged_field

    def read():
        graph = load_model(*paths)
        host_nodes(graph)
        require_supported(graph)

    for seed in range(rounds):
        rng, contents = random.Random(seed), list(originals)
        which = seed % 4 == 3
        contents[which] = (structured if seed % 4 < 2 else with_damaged_bytes)(contents[which], rng)
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content)
        yield outcome(read, folder)


def fuzz_ranges(rounds, folder):
    for seed in range(rounds):
        (folder / "ranges").write_bytes(with_damaged_bytes(RANGES, random.Random(seed)))
        yield outcome(lambda: read_shape_ranges(folder / "ranges"), folder)


if __name__ == "__main__":
    rounds, *models = sys.argv[1:]
    new_message("Program")  # the cap is on what reading adds to the libraries
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + 256 * 2**20,) * 2)
    with tempfile.TemporaryDirectory() as folder:
        runs = [fuzz(model, int(rounds), Path(folder)) for model in models]
        for run in [*runs, fuzz_ranges(int(rounds), Path(folder))]:
            print(json.dumps(collections.Counter(run)))
