"""Sphinx settings. `paddle-ref docs build` builds both languages; plain `sphinx-build`, English."""

import paddle_ref

project = html_title = "paddle_ref"
release = paddle_ref.__version__
extensions = ["myst_parser", "sphinx_gallery.gen_gallery", "paddle_ref.tools.site.extension"]
commands_of = "paddle_ref.tools.cli:app"

include_patterns = ["index.md", "design/**", "docs/**"]
# docs/gallery.md takes the place of the generated index, whose cards cannot be translated.
exclude_patterns = ["docs/auto_gallery/index.rst"]
nitpicky = True
# sphinx-gallery looks at the whole path, so it would warn in any checkout below "My Projects".
suppress_warnings = ["sphinx_gallery.space_in_filename"]
smartquotes = False  # it would turn the `--` of an option into a dash

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3

locale_dirs = ["docs/locale"]
gettext_compact = False

sphinx_gallery_conf = {
    "examples_dirs": "gallery",
    "gallery_dirs": "docs/auto_gallery",
    "only_warn_on_example_error": True,  # a preview is built even then
    "download_all_examples": False,
    "notebook_extensions": set(),
    "show_signature": False,
    "remove_config_comments": True,
    "reset_modules": ("matplotlib", "paddle_ref.tools.site.extension.examples.reset"),
    "image_scrapers": ("paddle_ref.tools.site.extension.plots.scrape",),
    "capture_repr": (),
    "write_computation_times": False,  # that page loads scripts from another host
    "min_reported_time": float("inf"),  # a run time would end up in the catalogue
}

html_theme = "pydata_sphinx_theme"
html_math_renderer = "mathml"
html_show_sourcelink = html_show_copyright = html_use_index = False
html_context = {"default_mode": "auto"}
html_sidebars = {"index": [], "docs/contributing": []}  # they have no pages beside them
html_theme_options = {
    "navbar_persistent": ["search-button", "language-switch"],
    "navbar_end": ["theme-switcher"],
    "secondary_sidebar_items": ["page-toc"],
    "footer_start": ["site-version"],
    "footer_end": [],
}
