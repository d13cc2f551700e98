"""The real site, as a preview under a prefix, in Chromium."""

import colorsys
import re
import shutil
from urllib.parse import quote

import exports
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright
from support import ROOT
from tiny_site import serving

import paddle_ref as paddle
from paddle_ref.tools.site.build import staged
from paddle_ref.tools.site.execute import Result, kind_of
from paddle_ref.tools.site.extension.running import RUNNABLE_PAGES
from paddle_ref.tools.site.project import Project
from paddle_ref.tools.site.results import record

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.xdist_group("browser"),
    pytest.mark.skipif(not CHROMIUM, reason="chromium is not installed"),
]
TITLE = "<script>alert(1)</script> **bold**"
DESKTOP, PHONE = {"width": 1300, "height": 900}, {"width": 360, "height": 740}
BROKEN_IMAGES = (
    "[...document.images].filter((image) => !image.naturalWidth).map((each) => each.src)"
)
AXE_OPTIONS = {
    "resultTypes": ["violations"],
    "preload": False,
}  # it only matters for audio and video
PAGES = [page.docname for page in Project(ROOT).pages() + Project(ROOT).examples()]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    with staged(Project(ROOT)) as stage:
        # `docs check` runs every example on every device. One is enough to see how that is shown.
        others = [e for e in stage.project.examples() if "first_model" not in e.path]
        record(Project(stage.source), [Result(e.path, "cpu", "skipped", "a test") for e in others])
        stage.add_runtime()
        assert stage.build({"pr": 12, "commit": "abc1234", "title": TITLE}).findings == []
        stage.deliver(folder / "some project" / "pr-12")
    with serving(folder) as address:
        yield f"{address}/some%20project/pr-12"


@pytest.fixture(scope="module")
def browser():
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    quiet += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=quiet)


@pytest.fixture
def page(browser, site):
    """Whatever a test does, nothing may go wrong in the console or leave the preview's folder."""
    page, problems = browser.new_page(viewport=DESKTOP), []

    page.on("request", lambda sent: sent.url.startswith(f"{site}/") or problems.append(sent.url))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("dialog", lambda dialog: problems.append(dialog.message))
    yield page
    page.close()
    assert problems == []


def test_the_language_switch_keeps_page_and_anchor(page, site):
    page.goto(f"{site}/en/design/switch_kernel.html#adding-a-device")
    # Playwright's own click scrolls the page first, which a reader's does not.
    page.locator(".language-switch:visible").dispatch_event("click")
    expect(page).to_have_url(f"{site}/zh/design/switch_kernel.html#adding-a-device")
    expect(page.locator("#adding-a-device h2")).to_contain_text("添加设备")
    expect(page.locator("#adding-a-device")).to_be_in_viewport()
    expect(page.locator(".diagram")).to_contain_text("期望的键")
    page.locator(".language-switch:visible").dispatch_event("click")
    expect(page).to_have_url(f"{site}/en/design/switch_kernel.html#adding-a-device")


@pytest.mark.parametrize(
    "language, query, title",
    [
        ("zh", "回退", "术语表"),
        ("zh", "昆仑芯", "昆仑芯 XPU 安装指南"),
        ("zh", "多卡训练", "上训练"),
        ("zh", "如何安装", "安装"),
        ("zh", "混合精度", "混合精度"),
        ("en", "packed GEMM", "pack the weights once"),
        ("en", "fallback", "Glossary"),
        ("en", "How do I install?", "Install"),
        ("en", "LayerNorm", "nn.LayerNorm"),
        ("en", "not in the card's kernel list", "Troubleshooting"),
        ("zh", "not in the card's kernel list for float64", "故障排查"),
        ("en", "Out of memory on the emulated MLU370-X4, card 0: 9,000 MiB requested", "Troubles"),
        ("en", "ValueError: There is no xpu:9. Visible (emulated): xpu:0 is card 0", "Troubles"),
    ],
)
def test_search_has_the_answer_among_its_first_three(language, query, title, page, site):
    page.goto(f"{site}/{language}/search.html?q={quote(query)}")
    first_three = page.locator("#search-results li > a").all_inner_texts()[:3]
    assert any(title in each for each in first_three), first_three


def test_a_chinese_query_on_the_english_site_leads_to_the_chinese_results(page, site):
    page.goto(f"{site}/en/search.html?q={quote('多卡训练<img src=x>')}")
    page.locator("#search-in-chinese a").click()
    expect(page.locator(".bd-search-container input")).to_have_value("多卡训练<img src=x>")
    assert "/zh/search.html" in page.url


def test_search_does_not_find_what_is_absent(page, site):
    page.goto(f"{site}/zh/search.html?q={quote('内核蛋糕')}")
    expect(page.locator(".search-summary")).not_to_be_empty()
    expect(page.locator("#search-results li")).to_have_count(0)


def test_the_front_door_leads_to_a_page_with_the_banner(page, site):
    page.goto(f"{site}/index.html")
    for text in ("#12", "abc1234", TITLE):
        expect(page.locator(".site-banner")).to_contain_text(text)
    page.goto(f"{site}/en/design/tensors.html#exercise")
    expect(page.locator(".site-banner")).to_be_in_viewport()
    expect(page.locator("meta[name=robots]")).to_have_attribute("content", "noindex")


@pytest.mark.parametrize(
    "language, scheme, size", [("en", "light", DESKTOP), ("zh", "dark", PHONE)], ids=["en", "zh"]
)
def test_every_page_passes_axe_and_fits_a_phone(language, scheme, size, page, site):
    """Colours and layout do not depend on the language, so two rounds cover both of each."""
    page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
    axe, faults = Axe(), []
    for name in [*PAGES, "search"]:
        page.set_viewport_size(size)
        page.goto(f"{site}/{language}/{name}.html")
        page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
        if name == "docs/kernels":  # its hundreds of rows are all alike
            page.locator("#kernel-filter input").fill("conv")
        for violation in axe.run(page, options=AXE_OPTIONS).response["violations"]:
            faults += [(name, violation["id"], node["html"][:100]) for node in violation["nodes"]]
        page.set_viewport_size(PHONE)
        if page.evaluate("document.documentElement.scrollWidth") > PHONE["width"]:
            faults.append((name, "is too wide"))
        faults += [(name, "has no image at", address) for address in page.evaluate(BROKEN_IMAGES)]
        expect(page.locator(".language-switch:visible")).to_be_in_viewport(ratio=1)
        expect(page.locator(".untranslated")).to_have_count(0)
    assert not faults, "\n".join(map(str, faults))


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_home_page_is_one_screen(language, page, site):
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto(f"{site}/{language}/index.html")
    expect(page.locator(".cards li")).to_have_count(3)
    expect(page.locator("article .highlight")).to_be_in_viewport(ratio=1)
    expect(page.locator("article .cards a").first).to_have_attribute("href", "docs/playground.html")


def test_each_example_has_a_card_with_its_plot_and_both_downloads(page, site):
    examples = [name for name in PAGES if "auto_gallery" in name]
    page.goto(f"{site}/zh/docs/gallery.html")
    expect(page.locator(".example-cards img")).to_have_count(len(examples))
    page.locator(".example-cards li", has_text="训练第一个模型").click()
    for label, suffix in (("下载脚本", "py"), ("下载 Notebook", "ipynb")):
        with page.expect_download() as download:
            page.get_by_role("link", name=label).click()
        assert download.value.suggested_filename == f"plot_first_model.{suffix}"
        assert "训练第一个模型" in download.value.path().read_text("utf-8")
    page.locator(".api-link", has_text="nn.Linear").first.click()
    expect(page.locator("dt:target")).to_contain_text("Linear(in_features")


def tab_to(page, selector):
    for _ in range(100):
        page.keyboard.press("Tab")
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
    pytest.fail(f"The Tab key does not reach {selector}.")


def test_the_kernel_table_answers_by_keyboard_for_a_legacy_name(page, site):
    page.goto(f"{site}/en/docs/kernels.html")
    tab_to(page, "#pst-skip-link a")
    page.keyboard.press("Enter")
    tab_to(page, "#kernel-filter input")
    for text in ("Matmul_v2\n", "bfloat16"):
        page.keyboard.type(text)
        page.keyboard.press("Tab")
    first_row = page.locator(".kernel-table tbody tr").first.locator("> :visible")
    expect(first_row).to_have_text(["matmul matmul_v2", "no", "no", "no", "yes", "yes", "yes"])
    page.keyboard.press("End")
    expect(first_row).to_have_text(["matmul matmul_v2", "yes", "yes"])
    page.locator("#kernel-filter input").fill("cake")
    expect(page.get_by_role("status")).to_have_text("No op has this name.")


def test_the_kernel_table_shows_without_javascript(browser, site):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(f"{site}/zh/docs/kernels.html")
        expect(page.locator("#kernel-filter")).to_be_hidden()
        expect(page.locator(".kernel-table tr", has_text="matmul_v2_grad")).to_be_visible()
        expect(page.locator(".kernel-sources")).to_contain_text("2026-06-02")


def test_a_solution_and_the_phones_menu_open_by_keyboard(page, site):
    page.set_viewport_size(PHONE)
    page.goto(f"{site}/zh/design/tensors.html#exercise")
    expect(page.locator(".solution pre").first).to_be_hidden()
    tab_to(page, ".solution summary")
    page.keyboard.press("Enter")
    expect(page.locator(".solution pre").first).to_be_visible()
    page.goto(f"{site}/zh/index.html")
    tab_to(page, ".primary-toggle")
    page.keyboard.press("Enter")
    tab_to(page, "dialog a[href='docs/gallery.html']")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text("示例")


@pytest.mark.parametrize(
    "typed, sentence, kernels",
    [
        ("LayerNorm", "paddle.nn.LayerNorm launches", {"layer_norm", "layer_norm_grad"}),
        ("F.max_pool2d", "functional.max_pool2d launches", {"pool2d", "pool2d_grad"}),
        ("paddle.nn.LSTM", "paddle.nn.LSTM launches", {"rnn", "rnn_grad"}),
        ("DataLoader", "offers paddle.io.DataLoader", set()),
        ("paddle.fft.rfft", "does not offer paddle.fft", set()),
    ],
)
def test_the_kernel_table_answers_for_a_name_of_the_api(typed, sentence, kernels, page, site):
    page.goto(f"{site}/en/docs/kernels.html")
    page.locator("#kernel-filter input").fill(typed)
    expect(page.get_by_role("status")).to_contain_text(sentence)
    assert kernels <= {
        row.split()[0] for row in page.locator(".kernel-table tbody th").all_inner_texts()
    }


def test_the_language_switch_keeps_the_place_the_solution_and_the_filter(page, site):
    page.goto(f"{site}/en/design/tensors.html")
    page.locator(".solution summary").click()
    page.evaluate("document.getElementById('writing').scrollIntoView({behavior: 'instant'})")
    page.locator(".language-switch:visible").dispatch_event("click")
    expect(page).to_have_url(re.compile("/zh/"))
    expect(page.locator("#writing h2")).to_be_in_viewport()
    expect(page.locator(".solution")).to_have_attribute("open", "")
    page.goto(f"{site}/en/docs/kernels.html")
    page.locator("#kernel-filter input").fill("LSTM")
    page.locator("#kernel-filter [name=dtype]").select_option("float16")
    page.locator(".language-switch:visible").click()
    expect(page.get_by_role("status")).to_contain_text("paddle.nn.LSTM 在典型的调用中")
    expect(page.locator("#kernel-filter [name=dtype]")).to_have_value("float16")


def test_copying_takes_the_commands_alone(page, site):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(f"{site}/zh/docs/quick_start.html")
    copied = []
    for block in page.locator("article .highlight").all():
        block.locator(".copy").click()
        expect(block.locator(".copy")).to_have_text("已复制")
        copied.append(page.evaluate("navigator.clipboard.readText()"))
    assert copied[-1] == "paddle-ref run --device xpu tag.py\n"
    assert (
        "sgd.clear_grad()\n\nround(" in copied[1]
        and "Place" not in copied[1]
        and ">>>" not in copied[1]
    )


def test_the_chinese_site_has_no_english_in_comments_or_labels(page, site):
    for name in PAGES:
        page.goto(f"{site}/zh/{name}.html")
        comments = page.evaluate("""[...document.querySelectorAll("article pre .c1")]
            .filter((each) => !each.closest(".excerpt")).map((each) => each.textContent)""")
        assert not [each for each in comments if re.search("[a-z]+ [a-z]+ [a-z]+", each)], name
    page.goto(f"{site}/zh/docs/auto_gallery/plot_int8.html")
    label = "getComputedStyle(document.querySelector('.sphx-glr-script-out'), '::before').content"
    assert page.evaluate(label) == '"输出："'
    script = page.request.get(f"{site}/zh/docs/auto_gallery/plot_int8.py").text()
    assert "xlabel='毫秒'" in script and "Noto Sans CJK" in script


def test_on_a_phone_a_chinese_table_keeps_its_words_and_dark_colours_differ(page, site):
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="dark")
    page.goto(f"{site}/zh/docs/glossary.html")
    assert min(page.locator("table td").evaluate_all("all => all.map((td) => td.offsetWidth)")) > 90
    page.goto(f"{site}/zh/design/tensors.html")
    fills = page.evaluate("""["a", "c"].map((name) => {
        const box = document.querySelector(".diagram svg > rect, .diagram rect");
        box.parentElement.removeAttribute("class");
        box.setAttribute("class", name);
        return getComputedStyle(box).fill.match(/\\d+/g).map(Number);
    })""")
    first, second = (colorsys.rgb_to_hsv(*fill)[0] * 360 for fill in fills)
    assert abs(first - second) > 90


@pytest.fixture
def python_page(page, site):
    """Opens a page whose code can run."""
    if not page.request.get(f"{site}/runtime/wheels.json").ok:
        pytest.skip("the site was built without npm or a network")

    def opened(name, language="en"):
        page.goto(f"{site}/{language}/{name}.html")
        return page

    return opened


def finished(part, button):
    """Press a button, and return the state in which that ends, and the output."""
    part.get_by_role("button", name=button, exact=True).click()
    return result_of(part)


def result_of(part):
    results = part.locator(".python-results")
    expect(results).to_have_attribute("data-state", re.compile("^(?!running)."), timeout=400_000)
    return results.get_attribute("data-state"), results.locator("pre").text_content()


# The pages on which some block needs what a browser lacks. On all others, every block must run.
LACKING = {
    "design/conformance": "ml_dtypes",
    "design/micro_kernel": "Numba",
    "design/mkl_packed": "oneMKL",
    "design/packed_conv": "Numba",
    "design/subgraphs": "threading",
    "docs/auto_gallery/plot_first_wrong_op": "subprocess",
    "docs/auto_gallery/plot_image_classification": "Pillow",
    "docs/auto_gallery/plot_packed_lstm": "Numba",
    "docs/auto_gallery/plot_serve_on_a_card": "threading",
}


@pytest.mark.parametrize("name", [name for name in PAGES if RUNNABLE_PAGES.fullmatch(name)])
def test_every_block_runs_in_the_browser_and_prints_what_the_page_shows(name, python_page):
    page = python_page(name)
    page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
    document = next(each for each in Project(ROOT).documents() if each.docname == name)
    blocks = page.locator(".python-block").all()
    assert len(blocks) >= sum(kind_of(block) in ("pycon", "cell") for block in document.blocks)
    lacking = [LACKING.get(name), *["matplotlib"] * document.is_example]
    for block in blocks:
        state, output = finished(block, "Run")
        said = block.get_by_role("status").inner_text()
        assert state == "ran" or any(f"needs {each}," in said for each in lacking), said + output


def test_a_reader_edits_a_block_picks_a_device_and_stops_a_loop(python_page):
    requests = []
    page = python_page("docs/quick_start")
    page.on("request", lambda sent: requests.append(sent.url))
    page.reload()
    assert not [address for address in requests if "/runtime/" in address]
    first, script = page.locator(".python-block").all()
    assert "viterbi_decode      1             92" in finished(script, "Run")[1]
    first.get_by_role("combobox").select_option("npu")
    assert finished(first, "Run") == ("differs", "Place(npu:0)\n(3.0, 1.0, Place(npu:0))\n")
    first.get_by_role("button", name="Edit").click()
    page.locator("textarea").fill("print('<b>text</b>', 'line' in globals())\nwhile True: pass")
    first.get_by_role("button", name="Run", exact=True).click()
    expect(first.locator("pre")).to_have_text("<b>text</b> False")
    assert finished(first, "Stop")[0] == "stopped"
    page.locator("textarea").fill("1 / 0")
    state, output = finished(first, "Run")
    assert state == "failed" and output.endswith("ZeroDivisionError: division by zero\n")


@pytest.mark.parametrize(
    "name, wrong, right",
    [
        ("tensors", "shares = [True] * 6", "shares = [True, False, True, True, False, False]"),
        (
            "switch_kernel",
            "pass",
            "import numpy\nplugin.register_kernel('exp', numpy.exp, device='toy')",
        ),
        ("mkl_packed", "packs = [1, 1, 1]", "packs = [0, 1, 0]"),
    ],
)
def test_an_exercise_checks_the_answer(name, wrong, right, python_page):
    exercise = python_page(f"design/{name}", "zh").locator(".python-exercise")
    for code, expected in [(wrong, "wrong"), (right, "right"), ("", "wrong")]:
        exercise.locator("textarea").fill(code)
        assert finished(exercise, "检查我的答案")[0] == expected


def test_the_playground_runs_a_script_and_audits_a_model(python_page, tmp_path):
    page = python_page("docs/playground")
    article = page.locator("article")
    assert "mlu:0 (emulated): Runs, but" in finished(article, "Run")[1]
    page.locator("[name=card]").select_option("xpu@KUNLUN3")
    page.locator("textarea").fill("import paddle\npaddle.ones([2], 'float64').tanh()\npaddle.fft")
    state, output = finished(article, "Run")
    assert (
        state == "failed"
        and "script.py:2" in output
        and "P800" in output
        and "paddle.fft" in output
    )
    paddle.jit.save(paddle.nn.Hardswish(), tmp_path / "模型", [paddle.static.InputSpec([None, 4])])
    (tmp_path / "other.json").write_text("{}")
    for file, expected in [
        (tmp_path / "模型.json", "K200 (KL1): Runs, but 1 op falls back"),
        (exports.ocr_model("cls") / "inference.pdmodel", "MLU370-X4: Runs"),
        (tmp_path / "other.json", "paddle-ref: "),
    ]:
        page.locator("[name=program]").set_input_files(file)
        expect(article.locator(".python-output")).to_contain_text(expected, timeout=60_000)
        result_of(article)
