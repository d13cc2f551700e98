"""The real site, as a preview under a prefix, in Chromium."""

import shutil
from urllib.parse import quote

import pytest
from playwright.sync_api import expect, sync_playwright
from support import ROOT
from tiny_site import serving

from paddle_ref.tools.site.build import staged
from paddle_ref.tools.site.project import Project

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.xdist_group("browser"),
    pytest.mark.skipif(not CHROMIUM, reason="chromium is not installed"),
]
TITLE = "<script>alert(1)</script> **bold**"
PAGES = [page.docname for page in Project(ROOT).pages() + Project(ROOT).examples()]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    with staged(Project(ROOT)) as stage:
        assert stage.build({"pr": 12, "commit": "abc1234", "title": TITLE}).findings == []
        stage.deliver(folder / "some project" / "pr-12")
    with serving(folder) as address:
        yield f"{address}/some%20project/pr-12"


@pytest.fixture(scope="module")
def browser():
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=quiet)


@pytest.fixture
def page(browser, site):
    """Whatever a test does, nothing may go wrong in the console or leave the preview's folder."""
    page, problems = browser.new_page(viewport={"width": 1300, "height": 900}), []

    def refuse(route):
        problems.append(route.request.url)
        route.abort()

    page.route(lambda url: not url.startswith(f"{site}/"), refuse)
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


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_page_fits_a_phone(language, page, site):
    page.set_viewport_size({"width": 360, "height": 740})
    for name in PAGES:
        page.goto(f"{site}/{language}/{name}.html")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, name
        expect(page.locator(".language-switch:visible")).to_be_in_viewport(ratio=1)
        expect(page.locator(".untranslated")).to_have_count(0)
        if "auto_gallery" in name:
            expect(page.locator("article img")).to_have_count(1)
