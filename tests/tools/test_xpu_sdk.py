"""Stand-in archives, a server on loopback, and real CMake. The vendor's host is never contacted."""

import gzip
import http.server
import io
import os
import shutil
import socket
import subprocess
import sys
import tarfile
import threading
from pathlib import Path
from urllib.parse import unquote

import pytest
from support import cli, python

from paddle_ref.tools.cli import main
from paddle_ref.tools.xpu_sdk import fetch, layout, unpack

VENDOR = "https://baidu-kunlun-product.cdn.bcebos.com/KL-SDK/klsdk-dev"
XRE, XDNN, XCCL = "xre-ubuntu_x86_64", "xdnn-ubuntu_x86_64", "xccl-bdcentos_x86_64"

needs_cmake = pytest.mark.skipif(not shutil.which("cmake"), reason="cmake is not installed")
needs_compiler = pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("cc"), reason="needs Linux and a C compiler"
)


def entry(name, content=b"", **fields):
    info = tarfile.TarInfo(name)
    info.size = len(content)
    for field, value in fields.items():
        setattr(info, field, value)
    return info, content


def link(name, target, kind=tarfile.SYMTYPE):
    return entry(name, type=kind, linkname=target)


def tar(entries):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for info, content in entries:
            archive.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


def tar_gz(entries):
    return gzip.compress(tar(entries))


def xre(top=XRE):
    return [
        entry(f"{top}/include/xpu/runtime.h", b"runtime"),
        link(f"{top}/so/libxpurt.so", "libxpurt.so.1"),
        entry(f"{top}/so/libxpurt.so.1", b"rt", mode=0o4755),
        entry(f"{top}/so/libxpuml.so"),
        entry(f"{top}/bin/xpu_smi"),
    ]


def xdnn(*more):
    return [
        entry(f"{XDNN}/include/xpu/refactor/nn.h", b"nn"),
        entry(f"{XDNN}/so/libxpuapi.so", b"api"),
        *more,
    ]


def stand_ins():
    xccl = [entry(f"{XCCL}/include/bkcl.h"), entry(f"{XCCL}/so/libbkcl.so", b"bkcl")]
    archives = {XRE: xre(), XDNN: xdnn(), XCCL: xccl}
    return {f"{name}.tar.gz": tar_gz(entries) for name, entries in archives.items()}


def snapshot(folder):
    """Each file's bytes and each link's target."""
    return {
        path.relative_to(folder).as_posix(): (
            str(path.readlink()) if path.is_symlink() else path.read_bytes()
        )
        for path in Path(folder).rglob("*")
        if path.is_symlink() or path.is_file()
    }


class Handler(http.server.BaseHTTPRequestHandler):
    """Serves ``server.files``. A value is the body, or a function that answers."""

    def do_GET(self):
        path = unquote(self.path).removeprefix("/")
        self.server.asked.append(path)
        body = self.server.files.get(path)
        if body is None:
            self.send_error(404)
        elif callable(body):
            body(self)
        else:
            self.answer(body, {"Content-Length": len(body)})

    def answer(self, body, headers, status=200):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch, tmp_path):
    look_up = socket.getaddrinfo

    def guarded(host, *arguments, **options):
        assert host == "127.0.0.1", f"A test tried to reach {host}"
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def server():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.asked = stand_ins(), []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def sdk(monkeypatch, capsys):
    """Run the command, check its exit status, and return its output or its error."""

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["paddle-ref", "xpu-sdk", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        printed = capsys.readouterr()
        assert stopped.value.code == status, printed.err
        return printed.err if status else printed.out

    return run


@pytest.fixture
def refused(sdk, server, tmp_path):
    """Over a good install, offer this as XDNN. It must fail, and change no file anywhere."""
    sdk("install", "sdk", "--base-url", server.url, "--bkcl")
    Path("precious").write_text("mine")

    def run(body):
        before = snapshot(tmp_path)
        server.files[f"{XDNN}.tar.gz"] = body
        message = sdk("install", "sdk", "--base-url", server.url, status=2)
        assert snapshot(tmp_path) == before
        assert sorted(path.name for path in tmp_path.iterdir()) == ["precious", "sdk"]
        assert message.count("\n") == 1
        return message

    return run


def resolved(output):
    return dict(line.split(maxsplit=1) for line in output.splitlines())


def write_all(folder, files):
    for name, content in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_bytes(content if isinstance(content, bytes) else content.encode())


# Resolving


@pytest.mark.parametrize(
    ("options", "suffix", "xccl_suffix"),
    [
        (["--platform", "aarch64"], "kylin_aarch64", "kylin_aarch64"),
        (["--platform", "sunway"], "deepin_sw6_64", "deepin_sw6_64"),
        (["--platform", "bdcentos"], "bdcentos_x86_64", "bdcentos_x86_64"),
        (["--platform", "Ubuntu"], "ubuntu_x86_64", "bdcentos_x86_64"),
        (["--platform", "centos"], "centos7_x86_64", "bdcentos_x86_64"),
        (["--platform", "centos7_x86_64"], "centos7_x86_64", "bdcentos_x86_64"),
        ([], "ubuntu_x86_64", "bdcentos_x86_64"),
    ],
)
def test_the_platform_table(sdk, options, suffix, xccl_suffix):
    assert resolved(sdk("resolve", *options)) == {
        "XRE": f"{VENDOR}/20210625/xre-{suffix}.tar.gz",
        "XDNN": f"{VENDOR}/20210625/xdnn-{suffix}.tar.gz",
        "XCCL": f"{VENDOR}/20210623/xccl-{xccl_suffix}.tar.gz",
        "XPU_SDK_URL": f"{VENDOR}/20210625",
        "XPU_SDK_ENV": suffix,
    }


@pytest.mark.parametrize("date", ["20210701", "2021-07-01"])
def test_the_date_reaches_lite_and_leaves_xccl_alone(sdk, date):
    found = resolved(sdk("resolve", "--date", date))
    assert found["XPU_SDK_URL"] == f"{VENDOR}/20210701"
    assert found["XDNN"] == f"{VENDOR}/20210701/{XDNN}.tar.gz"
    assert found["XCCL"] == f"{VENDOR}/20210623/{XCCL}.tar.gz"


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--platform", "ubunto", "Did you mean 'ubuntu'?"),
        ("--date", "20211301", "not a date"),
        ("--date", "", "not a date"),
        ("--xccl-date", "../x", "not a date"),
        ("--base-url", "", "must start with http"),
        ("--base-url", "file:///mirror", "use --from"),
        ("--base-url", "127.0.0.1/sdk", "must start with http"),
        ("--base-url", "http://127.0.0.1:port", "malformed"),
        ("--base-url", "http://127.0.0.1/a?b", "must name a folder"),
        ("--base-url", "http://127.0.0.1/a\nb", "must name a folder"),
        ("--base-url", "http://127.0.0.1/xre.tar.gz", "must name a folder"),
        ("--base-url", "http://me:secret@127.0.0.1", "holds a login"),
    ],
)
def test_bad_options(sdk, option, value, message):
    error = sdk("resolve", option, value, status=2)
    assert message in error
    assert "secret" not in error


def test_the_command_line_starts_without_the_installer():
    code = (
        "import sys, paddle_ref.tools.cli; print('paddle_ref.tools.xpu_sdk.fetch' in sys.modules)"
    )
    assert python("-c", code).stdout == "False\n"


# Installing


@pytest.mark.parametrize(
    ("dates", "folder", "xccl_folder"),
    [
        ([], "m", "m"),
        (["--date", "20210701"], "m/20210701", "m/20210623"),
        (["--xccl-date", "20220101"], "m/20210625", "m/20220101"),
    ],
)
def test_a_users_base_url_wins_and_is_handed_to_lite(sdk, server, dates, folder, xccl_folder):
    server.files = {
        f"{xccl_folder if 'xccl' in name else folder}/{name}": body
        for name, body in stand_ins().items()
    }
    output = sdk("install", "sdk", "--bkcl", "--base-url", f"{server.url}/m/", *dates)
    cmake = Path("sdk/xpu.cmake").read_text()
    assert server.asked == list(server.files)
    assert f"set(XPU_SDK_URL [=[{server.url}/{folder}]=])" in cmake
    assert "bcebos" not in cmake + output


def test_the_layout_with_and_without_bkcl(sdk, server):
    expected = {
        "include/xpu/runtime.h": b"runtime",
        "include/xpu/refactor/nn.h": b"nn",
        "lib/libxpurt.so": "libxpurt.so.1",
        "lib/libxpurt.so.1": b"rt",
        "lib/libxpuapi.so": b"api",
    }

    def installed():
        return {name: value for name, value in snapshot("sdk").items() if "/" in name}

    sdk("install", "sdk", "--base-url", server.url, "--bkcl")
    assert installed() == expected | {"include/xpu/bkcl.h": b"", "lib/libbkcl.so": b"bkcl"}
    del server.files[f"{XCCL}.tar.gz"]
    sdk("install", "sdk", "--base-url", server.url)
    assert installed() == expected
    assert Path("sdk/lib/libxpurt.so.1").stat().st_mode & 0o7700 == 0o700


@pytest.mark.parametrize("dated", [False, True])
def test_a_local_folder_needs_no_server(sdk, server, dated):
    for name, body in stand_ins().items():
        date = "20210623" if "xccl" in name else "20210625"
        write_all(Path("下载 目录", date if dated else ""), {name: body})
    before = snapshot("下载 目录")
    dates = ["--date", "20210625"] if dated else []
    sdk(
        "install",
        "第三方/昆仑 芯",
        "--from",
        "下载 目录",
        "--bkcl",
        "--base-url",
        server.url,
        *dates,
    )
    assert Path("第三方/昆仑 芯/lib/libbkcl.so").read_bytes() == b"bkcl"
    assert server.asked == []
    assert snapshot("下载 目录") == before


def test_a_local_folder_that_lacks_an_archive(sdk):
    write_all("here", stand_ins())
    error = sdk("install", "sdk", "--from", "here", "--platform", "centos", status=2)
    assert "has no xre-centos7_x86_64.tar.gz" in error and XRE in error
    assert "nowhere is none" in sdk("install", "sdk", "--from", "nowhere", status=2)
    assert not Path("sdk").exists()


@pytest.mark.parametrize("typed", ["镜像 站", "%E9%95%9C%E5%83%8F%20%E7%AB%99"])
def test_a_url_with_a_space_and_chinese(server, typed):
    server.files = {f"镜像 站/{name}": body for name, body in stand_ins().items()}
    done = cli("xpu-sdk", "install", "我的 sdk", "--base-url", f"{server.url}/{typed}")
    assert done.returncode == 0, done.stderr
    assert f"{server.url}/{typed}]" in Path("我的 sdk/xpu.cmake").read_text(encoding="utf-8")


def test_a_redirect_is_followed(sdk, server):
    server.files["moved"] = server.files[f"{XRE}.tar.gz"]
    server.files[f"{XRE}.tar.gz"] = lambda to: to.answer(b"", {"Location": "/moved"}, 302)
    sdk("install", "sdk", "--base-url", server.url)
    assert Path("sdk/lib/libxpurt.so").read_bytes() == b"rt"


def test_ordinary_links_and_names_work(sdk, server):
    server.files[f"{XRE}.tar.gz"] = tar_gz([entry(".", type=tarfile.DIRTYPE), *xre(f"./{XRE}")])
    server.files[f"{XDNN}.tar.gz"] = tar_gz(
        [
            entry(f"._{XDNN}", b"left by a Mac"),
            link(f"{XDNN}/so", "lib64"),
            link(f"{XDNN}/lib64/libxpuapi.so", "libxpuapi.so.2"),
            link(f"{XDNN}/lib64/libxpuapi.so.2", "../build/api.so"),
            entry(f"{XDNN}/build/api.so", b"api"),
            entry(f"{XDNN}/include/xpu/v2/算 子..h", b"ops"),
            link(f"{XDNN}/include/xpu/hard.h", f"{XDNN}/include/xpu/v2/算 子..h", tarfile.LNKTYPE),
            link(f"{XDNN}/build/api.so", f"{XDNN}/build/api.so", tarfile.LNKTYPE),
            link(f"{XDNN}/include/xpu/latest", "v2"),
            link(f"{XDNN}/docs", "not-shipped"),
        ]
    )
    sdk("install", "first", "--base-url", server.url)
    moved = Path("first").rename("moved")
    assert (moved / "lib/libxpurt.so").read_bytes() == b"rt"
    for name in ("libxpuapi.so", "libxpuapi.so.2"):
        assert (moved / "lib" / name).read_bytes() == b"api"
    for name in ("v2/算 子..h", "latest/算 子..h", "hard.h"):
        assert (moved / "include/xpu" / name).read_bytes() == b"ops"


# Refusing, with the previous install whole

WHOLE = tar_gz(xdnn())
HALF = WHOLE[: len(WHOLE) // 2]
CHUNKS = b"%x\r\n%s" % (len(WHOLE), HALF)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda to: to.answer(HALF, {"Content-Length": len(WHOLE)}), f"at {len(HALF)} of"),
        (lambda to: to.answer(HALF, {}), "cut short"),
        (lambda to: to.answer(CHUNKS, {"Transfer-Encoding": "chunked"}), "cut short"),
        (lambda to: None, "cut short"),
        (WHOLE[:-4], "cut short"),
        (WHOLE[:-8] + bytes(4) + WHOLE[-4:], "CRC check failed"),
        (gzip.compress(tar(xdnn())[:2048]), "end marker is missing"),
        (b"<html>Please log in</html>", "no .tar.gz file"),
        (b"", "no .tar.gz file"),
        (None, "HTTP 404"),
        (lambda to: to.answer(b"", {"Location": "http://[broken"}, 302), "Cannot fetch"),
        (tar_gz(xre()), f"holds '{XRE}', but no folder {XDNN}"),
        (tar_gz(xdnn()[:1]), "has no so/libxpuapi.so"),
        (tar_gz(xdnn()[1:]), "has no headers"),
        (tar_gz(xdnn(link(f"{XDNN}/so/libxpuapi.so", "gone"))), "leads nowhere"),
        (tar_gz(xdnn(link("a", "b"), link("b", "a"))), "cannot be followed"),
        (tar_gz(xdnn(entry("pipe", type=tarfile.FIFOTYPE))), "no file, folder or link"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_cut_or_wrong_download(refused, body, message):
    error = refused(body)
    assert message in error
    assert f"{XDNN}.tar.gz" in error


def test_a_server_that_falls_silent(refused, monkeypatch):
    monkeypatch.setattr(fetch, "SILENCE_SECONDS", 1)
    over = threading.Event()
    error = refused(lambda to: over.wait())
    over.set()
    assert "timed out" in error


def test_a_server_that_is_down(sdk):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{not_listening.getsockname()[1]}"
        assert f"Cannot fetch {url}/{XRE}" in sdk("install", "sdk", "--base-url", url, status=2)


# An archive is unpacked three folders below the test's own, where `precious` lies.
ESCAPES = {
    "dots": lambda precious: [entry("../../../precious", b"x")],
    "inner dots": lambda precious: [entry(f"{XDNN}/../../../../precious", b"x")],
    "backslashes": lambda precious: [entry("..\\..\\..\\precious", b"x")],
    "absolute": lambda precious: [entry(precious, b"x")],
    "absolute link": lambda precious: [link(f"{XDNN}/include/xpu/a.h", precious)],
    "link": lambda precious: [link(f"{XDNN}/so/libxpuapi.so", "../../../../../precious")],
    "hard link": lambda precious: [link("a", "../../../precious", tarfile.LNKTYPE)],
    "absolute hard link": lambda precious: [link("a", precious, tarfile.LNKTYPE)],
    "write through a link": lambda precious: [link("up", "../../.."), entry("up/precious", b"x")],
    "link through a link": lambda precious: [link("b", "a/a/a/../../../precious"), link("a", ".")],
    "dangling": lambda precious: [link("a", "."), link("b", "a/../nothing")],
}


@pytest.mark.parametrize("escape", ESCAPES)
def test_an_archive_that_reaches_outside(refused, tmp_path, escape):
    entries = ESCAPES[escape](str(tmp_path / "precious"))
    assert "reaches outside its folder" in refused(tar_gz(xdnn(*entries)))


@pytest.mark.parametrize("inside", [entry("b/precious", b"x"), link("b/precious", "x")])
def test_nothing_is_written_through_a_chain_of_links(refused, inside):
    entries = xdnn(link("a", "."), link("b", "a/a/a/../../.."), inside)
    assert "both as a link and as a folder" in refused(tar_gz(entries))


def test_sizes_are_refused_on_their_claim(refused):
    def header(**fields):
        return gzip.compress(entry("big", **fields)[0].tobuf(tarfile.GNU_FORMAT))

    assert "2,147,483,648" in refused(lambda to: to.answer(b"", {"Content-Length": 2**31 + 1}))
    assert "8,589,934,592" in refused(header(size=2**33 + 1))
    assert "header that is too long" in refused(header(size=2**32, type=tarfile.XHDTYPE))
    assert "limit of 64 folders" in refused(tar_gz([entry("a/" * 1500 + "b")]))


def test_sizes_are_counted_too(refused, monkeypatch):
    monkeypatch.setattr(fetch, "MAX_ARCHIVE_BYTES", 5_000)
    monkeypatch.setattr(unpack, "MAX_UNPACKED_BYTES", 100_000)
    monkeypatch.setattr(unpack, "MAX_ENTRIES", 10)
    monkeypatch.setattr(layout, "MAX_ENTRIES", 10)
    assert "5,000 bytes" in refused(lambda to: to.answer(bytes(5_001), {}))
    assert "100,000 bytes" in refused(tar_gz([entry(name, bytes(60_000)) for name in "ab"]))
    assert "100,000 bytes" in refused(gzip.compress(tar(xdnn()) + bytes(500_000)))
    assert "limit of 10 entries" in refused(tar_gz([entry(str(n)) for n in range(11)]))
    loops = [link(f"{XDNN}/include/xpu/{name}", ".") for name in "ab"]
    assert "links to over 10 entries" in refused(tar_gz(xdnn(*loops)))


def test_a_local_archive_has_the_same_limit(sdk):
    write_all("here", stand_ins())
    os.truncate(f"here/{XRE}.tar.gz", 2**31 + 1)
    assert "larger than the limit" in sdk("install", "sdk", "--from", "here", status=2)


def test_a_full_disk(refused, monkeypatch):
    def full(*arguments):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(shutil, "copyfileobj", full)
    assert "No space left on device" in refused(WHOLE)


@pytest.mark.parametrize(("fault", "status"), [(PermissionError, 2), (KeyboardInterrupt, 130)])
def test_a_fault_between_the_two_renames(sdk, server, monkeypatch, tmp_path, fault, status):
    sdk("install", "sdk", "--base-url", server.url, "--bkcl")
    before, rename = snapshot(tmp_path), Path.rename

    def failing(path, target):
        if path.name == "new":
            assert not Path("sdk").exists()
            raise fault
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", failing)
    sdk("install", "sdk", "--base-url", server.url, status=status)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    "files",
    [
        {"sdk/notes.txt": "mine"},
        {"sdk/xpu.cmake": "mine", "sdk/lib/libxpurt.so": "mine"},
        {"sdk/.paddle-ref-xpu-sdk.json": "{", "sdk/notes.txt": "mine"},
        {"sdk": "a file"},
    ],
)
def test_what_is_not_ours_is_not_overwritten(sdk, server, tmp_path, files):
    write_all(".", files)
    before = snapshot(tmp_path)
    error = sdk("install", "sdk", "--base-url", server.url, status=2)
    assert "did not install" in error or "not a folder" in error
    assert snapshot(tmp_path) == before
    assert server.asked == []


def test_a_file_added_to_our_install_is_kept_even_during_the_download(sdk, server):
    def add_a_file(to):
        Path("sdk/lib/mine.so").write_text("mine")
        to.answer(WHOLE, {})

    sdk("install", "sdk", "--base-url", server.url)
    server.files[f"{XDNN}.tar.gz"] = add_a_file
    assert "holds lib/mine.so" in sdk("install", "sdk", "--base-url", server.url, status=2)
    assert Path("sdk/lib/mine.so").read_text() == "mine"


def test_an_empty_folder_behind_a_link_is_filled_but_not_the_current_one(sdk, server):
    assert "current folder" in sdk("install", ".", "--base-url", server.url, status=2)
    Path("real").mkdir()
    Path("sdk").symlink_to("real")
    sdk("install", "sdk", "--base-url", server.url)
    assert Path("sdk").is_symlink() and Path("real/xpu.cmake").is_file()


# CMake


def run(*command):
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300)


def succeed(*command):
    done = run(*command)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def configure(*options):
    """Include the SDK's file in a project, which saves what Lite would be given."""
    Path("CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.13)\nproject(lite NONE)\ninclude(sdk/xpu.cmake)\n"
        'file(WRITE "${CMAKE_BINARY_DIR}/lite" "${XPU_SDK_URL} ${XPU_SDK_ENV}")\n'
    )
    shutil.rmtree("build", ignore_errors=True)
    return run("cmake", "-S", ".", "-B", "build", *options)


@needs_cmake
@pytest.mark.parametrize(
    "text",
    [
        "镜像 站",
        '${CMAKE_VERSION};$ENV{HOME}@A@$<1:x>\\n"%(bkcl)s',
        '")message(FATAL_ERROR ran)set(A "',
        "]])]=])message(FATAL_ERROR ran)set(A [=[]==",
        "a]",
    ],
)
def test_a_users_text_stays_text_in_cmake(sdk, text):
    write_all("here", stand_ins())
    url = f"http://127.0.0.1/{text}"
    sdk("install", "sdk", "--from", "here", "--base-url", url)
    done = configure()
    assert done.returncode == 0, done.stderr
    assert Path("build/lite").read_text(encoding="utf-8") == f"{url} ubuntu_x86_64"


@needs_cmake
def test_cmake_does_not_ignore_options_that_the_install_cannot_meet(sdk, server):
    sdk("install", "sdk", "--base-url", server.url)
    assert configure(f"-DXPU_BASE_URL={server.url}/", "-DWITH_XPU_BKCL=OFF").returncode == 0
    for option, advice in [("WITH_XPU_BKCL=ON", "--bkcl"), ("XPU_BASE_URL=other", "--base-url")]:
        done = configure(f"-D{option}")
        assert done.returncode == 1 and advice in done.stderr


PROJECT = {
    "CMakeLists.txt": """
cmake_minimum_required(VERSION 3.13)
project(demo C)
include("${SDK}/xpu.cmake")
include("${SDK}/xpu.cmake")
add_library(ops STATIC ops.c)
target_link_libraries(ops PUBLIC xpulib)
add_executable(demo main.c)
target_link_libraries(demo xpulib ops)
""",
    # Nothing here calls the runtime: only libxpuapi.so does, and the loader must still find it.
    "ops.c": "#include <xpu/api.h>\nint ops(void) { return api(); }\n",
    "main.c": """
#include <stdio.h>
#ifdef PADDLE_WITH_XPU_BKCL
#include <xpu/bkcl.h>
#else
#define bkcl() 0
#endif
int ops(void);
int main(void) { printf("%d %d", ops(), bkcl()); }
""",
}


def compiled(name, soname, source, *libraries):
    Path("part.c").write_text(source)
    succeed("cc", "-shared", "-fPIC", f"-Wl,-soname,{soname}", "-o", name, "part.c", *libraries)
    return Path(name).read_bytes()


@needs_cmake
@needs_compiler
@pytest.mark.parametrize(
    ("install_options", "cmake_options", "printed"),
    [([], [], "42 0"), (["--bkcl"], [], "42 4"), (["--bkcl"], ["-DWITH_XPU_BKCL=OFF"], "42 0")],
)
def test_a_real_build_links_and_runs(sdk, server, install_options, cmake_options, printed):
    rt = compiled("rt.so", "libxpurt.so.1", "int rt(void) { return 40; }")
    api = compiled("a", "libxpuapi.so", "int rt(void); int api(void) { return rt() + 2; }", "rt.so")
    bkcl = compiled("b", "libbkcl.so", "int bkcl(void) { return 4; }")
    archives = {
        XRE: [*xre(), entry(f"{XRE}/so/libxpurt.so.1", rt)],
        XDNN: [
            entry(f"{XDNN}/include/xpu/api.h", b"int api(void);"),
            entry(f"{XDNN}/so/libxpuapi.so", api),
        ],
        XCCL: [
            entry(f"{XCCL}/include/bkcl.h", b"int bkcl(void);"),
            entry(f"{XCCL}/so/libbkcl.so", bkcl),
        ],
    }
    server.files = {f"{name}.tar.gz": tar_gz(entries) for name, entries in archives.items()}
    sdk("install", "sdk", "--base-url", server.url, *install_options)
    moved = Path("sdk").rename("第三方 库").resolve()
    write_all("项目 一", PROJECT)
    succeed("cmake", "-S", "项目 一", "-B", "build", f"-DSDK={moved}", *cmake_options)
    succeed("cmake", "--build", "build")
    assert succeed("build/demo") == printed
