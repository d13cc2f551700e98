"""Search in Chinese, which has no spaces between its words.

Segmenters in Python and in the browser disagree on where words end. So the index holds every
character and every pair of neighbours, and a query is cut into pairs.
"""

import re

from sphinx.application import Sphinx
from sphinx.search.en import SearchEnglish

from paddle_ref.tools.site.prose import HAN

_RUN = f"[{HAN}]+"


class SearchChinese(SearchEnglish):
    lang = "zh"
    js_splitter_code = r"""
var splitQuery = (query) =>
  (query.match(/[\u4e00-\u9fff]+|[A-Za-z0-9_]+/g) || []).flatMap((run) =>
    /\w/.test(run) || run.length < 2
      ? [run]
      : [...run].slice(1).map((_, i) => run.slice(i, i + 2)));
"""

    def split(self, input: str) -> list[str]:
        words = super().split(re.sub(_RUN, " ", input))
        for run in re.findall(_RUN, input):
            words += [*run, *(run[i : i + 2] for i in range(len(run) - 1))]
        return words


def setup(app: Sphinx) -> None:
    app.add_search_language(SearchChinese)
