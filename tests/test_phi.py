"""The file of phi's facts says what the installed Paddle says."""

import phi_facts

from paddle_ref.core.phi import Attr, Slot, schema


def test_the_file_is_what_the_headers_give(oracle):
    assert phi_facts.FILE.read_text(encoding="utf-8") == phi_facts.facts(oracle)


def test_arguments_stand_in_the_order_of_paddles_own_table(oracle):
    table = oracle.base.core.eager.ops.get_core_ops_args_info()
    # In that table a sparse op takes the place of the dense one of the same name.
    dense = [name for name in table if not hasattr(oracle._C_ops, f"sparse_{name}")]
    known = {name: schema(name) for name in dense if schema(name)}
    ours = {name: [arg.name for arg in op.inputs + op.attrs] for name, op in known.items()}
    assert sum(ours[name] == table[name] for name in known) > 0.98 * len(known) > 600
    for name in known:  # the few others spell an argument in another way, or leave one out
        shared = set(ours[name]) & set(table[name])
        assert [a for a in ours[name] if a in shared] == [a for a in table[name] if a in shared]


def test_a_line_is_read_into_a_schema():
    rnn = schema("rnn")
    assert rnn.inputs[2:4] == (
        Slot("weight_list", True, False),
        Slot("sequence_length", False, True),
    )
    assert [result.is_list for result in rnn.results] == [False, False, True, False]
    assert schema("topk").attrs[0] == Attr("k", "i32", True, False, 1)
    assert schema("reshape").attrs == (Attr("shape", "i64[]", True, True, None),)
    assert schema("adam").name == "adam_"
    assert schema("no_such_op") is None
