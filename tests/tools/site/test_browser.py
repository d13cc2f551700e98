"""The real site, as a preview under a prefix, in Chromium."""

import shutil
from urllib.parse import quote

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright
from support import ROOT
from tiny_site import serving

from paddle_ref.tools.site.build import staged
from paddle_ref.tools.site.execute import Result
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
    page.locator(".language-switch:visible").click()
    expect(page).to_have_url(f"{site}/zh/design/switch_kernel.html#adding-a-device")
    expect(page.locator("#adding-a-device h2")).to_contain_text("添加设备")
    expect(page.locator("#adding-a-device")).to_be_in_viewport()
    expect(page.locator(".diagram")).to_contain_text("期望的键")
    page.locator(".language-switch:visible").click()
    expect(page).to_have_url(f"{site}/en/design/switch_kernel.html#adding-a-device")


@pytest.mark.parametrize(
    "language, query, title",
    [
        ("zh", "回退", "内核切换"),
        ("zh", "昆仑芯", "昆仑芯 XPU 安装指南"),
        ("zh", "packed", "权重只打包一次"),
        ("en", "packed", "pack the weights once"),
    ],
)
def test_search(language, query, title, page, site):
    page.goto(f"{site}/{language}/search.html?q={quote(query)}")
    expect(page.locator("#search-results li > a", has_text=title).first).to_be_visible()


def test_search_does_not_find_what_is_absent(page, site):
    page.goto(f"{site}/zh/search.html?q={quote('内核蛋糕')}")
    expect(page.locator(".search-summary")).not_to_be_empty()
    expect(page.locator("#search-results li")).to_have_count(0)


def test_the_front_door_leads_to_a_page_with_the_banner(page, site):
    page.goto(f"{site}/index.html")
    for text in ("#12", "abc1234", TITLE):
        expect(page.locator(".site-banner")).to_contain_text(text)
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
    expect(first_row).to_have_text(["matmul matmul_v2", "no", "no", "no", "yes", "yes"])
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
