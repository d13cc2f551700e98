"""The file of phi's facts says what the installed Paddle says."""

import phi_facts

from paddle_ref.core.phi import Attr, Slot, schema


def test_the_file_is_what_the_headers_give(oracle):
    assert phi_facts.FILE.read_text(encoding="utf-8") == phi_facts.facts(oracle)


def test_arguments_stand_in_the_order_of_paddles_own_table(oracle):
    table = oracle.base.core.eager.ops.get_core_ops_args_info()
    known = {name: schema(name) for name in table if schema(name)}
    ours = {name: [arg.name for arg in op.inputs + op.attrs] for name, op in known.items()}
    assert len(known) > 600
    assert [name for name in known if ours[name] != table[name]] == []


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
