"""Run by two workers: the corners of DataParallel."""

import numpy as np
import paddle
import paddle.distributed as dist

rank = dist.get_rank()


class Weights(paddle.nn.Layer):
    def __init__(self):
        super().__init__()
        for name in ["both", "first", "neither", "frozen", "half", "double"]:
            dtype = {"half": "float16", "double": "float64"}.get(name, "float32")
            self.add_parameter(name, self.create_parameter([2], dtype=dtype))
        self.scalar = self.create_parameter([])
        self.frozen.stop_gradient = True
        self.register_buffer("seen", paddle.to_tensor([7 + rank]))

    def forward(self, **slopes):
        return sum((getattr(self, n) * s).astype("float64").sum() for n, s in slopes.items())


def gradients(net):
    named = net.named_parameters()
    return {name: p.grad.numpy().flat[0] for name, p in named if p.grad is not None}


for mebibytes in [0, 25]:
    net = Weights()
    model = paddle.DataParallel(net, comm_buffer_size=mebibytes)
    assert net.seen.tolist() == [7]

    own = {"both": 1 + rank, "scalar": 3 + rank, "frozen": 1, "half": 60000, "double": 2.0**-200}
    model(**own, **({} if rank else {"first": 5})).backward()
    expected = {"both": 1.5, "scalar": 3.5, "first": 2.5, "half": 60000, "double": 2.0**-200}
    assert gradients(net) == expected, gradients(net)
    assert all(p.grad.dtype == p.dtype for p in net.parameters() if p.grad is not None)
    assert net.both.grad.place == net.both.place

    model.clear_gradients(set_to_zero=False)
    with model.no_sync():
        loss = model(both=1 + rank)
    loss.backward()
    assert gradients(net) == {"both": 1 + rank}

    # One worker's overflow reaches all, so that all skip the step.
    model.to(dtype="float16")
    net.frozen.stop_gradient = False
    model(frozen=1 + rank, half=np.inf if rank else 1).backward()
    assert gradients(net) == {"both": 1.5, "frozen": 1.5, "half": np.inf}, gradients(net)

for master_grad, dtype in [(False, paddle.float16), (True, paddle.float32)]:
    model = paddle.DataParallel(net := Weights())
    paddle.amp.decorate(model, level="O2", save_dtype="float32", master_grad=master_grad)
    model(both=1, **({} if rank else {"first": 5})).backward()
    assert (net.first.dtype, net.first.grad.dtype) == (paddle.float16, dtype)
    assert gradients(net) == {"both": 1, "first": 2.5}
    assert model.state_dict()["first"].dtype == paddle.float32
print("checked")
