"""The private names that the model suites import."""

import importlib
import pkgutil

import pytest

import paddle_ref
from paddle_ref.importing import stand_ins
from paddle_ref.importing.alias import as_paddle


def listed(table):
    return [
        (owner, name)
        for owner, names in stand_ins._tables()[table].items()
        for name in names.split()
    ]


def test_real_paddle_has_each_name(oracle):
    for owner, name in listed("placeholders") + listed("provided"):
        assert hasattr(importlib.import_module(owner), name), f"{owner}.{name}"
    for module in stand_ins.modules():
        assert pkgutil.resolve_name(module)


@pytest.mark.parametrize("owner, name", listed("placeholders"))
def test_a_placeholder_can_be_imported_and_subclassed_but_not_used(owner, name):
    with as_paddle():
        placeholder = getattr(importlib.import_module(owner), name)

    class Derived(paddle_ref.nn.Layer, placeholder): ...

    assert not isinstance(paddle_ref.nn.ReLU(), placeholder)
    for use in (placeholder, Derived, lambda: placeholder.anything):
        with pytest.raises(AttributeError, match=f"paddle_ref does not implement {owner}.{name}"):
            use()


def test_an_inner_path_leads_to_our_own_name_and_hides_no_function():
    with as_paddle():
        import paddle
        from paddle.amp.auto_cast import amp_state
        from paddle.nn.layer.transformer import MultiHeadAttention

        assert MultiHeadAttention is paddle_ref.nn.MultiHeadAttention
        assert "Hardswish" in vars(paddle.nn.layer.activation)
        with paddle.amp.auto_cast(False):
            assert not amp_state() and paddle.tensor.matmul is paddle_ref.matmul


@pytest.mark.parametrize(
    "line",
    [
        "import paddle.fluid",
        "from paddle.incubate.nn.functional import swiglu",
        "from paddle.nn.functional.flash_attention import flash_attention",
    ],
)
def test_a_name_that_is_only_probed_for_stays_absent(line):
    with as_paddle(), pytest.raises(ImportError):
        exec(line)


def test_the_old_entry_to_an_op_takes_its_attributes_by_name():
    boxes, scores = (
        paddle_ref.to_tensor([[[0.0, 0, 4, 4]] * 2]),
        paddle_ref.to_tensor([[[0.5, 0.75]]]),
    )
    attrs = "score_threshold", 0.1, "nms_top_k", 9, "keep_top_k", 9, "background_label", -1
    found, _, _ = paddle_ref._legacy_C_ops.multiclass_nms3(boxes, scores, None, *attrs)
    assert found.tolist() == [[0, 0.75, 0, 0, 4, 4]]


def test_require_version_speaks_of_paddles_version():
    paddle_ref.utils.require_version("2.6", "3.3.1")
    with pytest.raises(RuntimeError, match=r"needs Paddle 3\.4 or later"):
        paddle_ref.utils.require_version("3.4")
