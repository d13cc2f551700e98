import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest

import paddle_ref
from paddle_ref.dispatch.devices import BACKENDS, parse_place


@pytest.fixture
def bridge():
    """The back end of ``paddle:cpu``, which is then the current device."""
    return BACKENDS[paddle_ref.set_device("paddle:cpu").device]


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    """A device behind real Paddle's plug-in interface, which has memory but no kernels."""
    if not shutil.which("c++"):
        pytest.skip("there is no C++ compiler")
    folder = tmp_path_factory.mktemp("plugin")
    headers = Path(find_spec("paddle").origin).with_name("include")
    source = Path(__file__).with_name("toy_plugin.cc")
    build = ["c++", "-shared", "-fPIC", f"-I{headers}", source, "-o", folder / "libtoy.so"]
    subprocess.run(build, check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CUSTOM_DEVICE_ROOT", str(folder))
        patch.setenv("TOY_VISIBLE_DEVICES", "4,6")
        patch.setenv("FLAGS_selected_toys", "1")
        return BACKENDS[parse_place("paddle:toy").device]
