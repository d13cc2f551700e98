// Ranks the passages in `searchindex.js`. There are so few that each query simply reads them all.
{
  const HAN = /[\u4e00-\u9fff]/;
  const ASKING = /如何|怎么办|怎么|怎样|什么是|是什么|为什么|请问|\b(?:how|do|does|i|to|a|an|the|what|is|my|can)\b/g;
  const plain = (text) => text.toLowerCase().replace(/[‘’]/g, "'").replace(/\s+/g, " ").trim();
  const literally = (text) => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");

  // Chinese has no spaces, so it is cut into pairs of characters. A term covers some places of the query.
  function termsOf(query) {
    return [...query.matchAll(/[\u4e00-\u9fff]+|\w+/g)].flatMap(({ 0: run, index }) => {
      if (!HAN.test(run)) {
        const stem = run.length > 4 ? run.replace(/(?:ing|ed|es|s|e)$/, "") : run;
        return [{ pattern: new RegExp(`(?<![a-z])${stem}`, "g"), places: [index, index + 0.5] }];
      }
      return [...(run.length > 1 ? run.slice(1) : run)].map((_, i) => ({
        pattern: new RegExp(run.slice(i, i + 2), "g"),
        places: run.length > 1 ? [index + i, index + i + 1] : [index],
      }));
    });
  }

  // A table's row begins with the names or the words of a message that it explains.
  function keyScore(keys, query, phrase) {
    const scores = keys.map(plain).map((key) => {
      if (key === query || key === phrase) return 14;
      const words = key.split("...").map((part) => part.trim());
      const isQuoted = key.includes(" ") && new RegExp(words.map(literally).join(".*")).test(query);
      return isQuoted ? 30 + key.length : 0;
    });
    return Math.max(0, ...scores);
  }

  function ranked(passages, query) {
    const phrase = plain(query.replace(ASKING, " ").replace(/[?？]/g, "")) || query;
    const terms = termsOf(phrase);
    const fields = passages.map(({ page, heading, text }) => [page, heading, text].map(plain));
    const counts = terms.map(({ pattern }) =>
      fields.map((parts) => parts.map((part) => part.match(pattern)?.length ?? 0)));
    const rarities = counts.map((all) => Math.log(1 + all.length / (1 + all.filter(([, h, t]) => h || t).length)));
    const total = rarities.reduce((a, b) => a + b, 0) || 1;
    const places = new Set(terms.flatMap((term) => term.places)).size;

    const found = passages.map((passage, at) => {
      const [page, heading, text] = fields[at];
      const covered = new Set(terms.flatMap((term, i) => (counts[i][at].some(Boolean) ? term.places : [])));
      let score = 0;
      counts.forEach((all, i) => {
        const [inPage, inHeading, inText] = all[at];
        const often = (4 * inText) / (inText + 1 + text.length / 600);
        score += (rarities[i] / total) * (5 * Boolean(inPage) + 4 * Boolean(inHeading) + often);
      });
      if (terms.length > 1) score += 6 * heading.includes(phrase) + 4 * page.includes(phrase) + 4 * text.includes(phrase);
      if (covered.size < 0.7 * places || !places) score = 0;
      return { ...passage, score: score + keyScore(passage.keys, query, phrase) };
    });
    const best = new Map(); // one result for each page
    for (const each of found.filter(({ score }) => score).sort((a, b) => b.score - a.score)) {
      const page = each.address.split("#")[0];
      if (!best.has(page)) best.set(page, each);
    }
    return [[...best.values()].slice(0, 30), terms];
  }

  function item({ address, page, heading, text }, terms) {
    const link = Object.assign(document.createElement("a"), { href: address });
    link.textContent = heading === page ? page : `${page} › ${heading}`;
    const first = Math.min(...terms.map(({ pattern }) => text.toLowerCase().search(pattern)).filter((at) => at >= 0));
    const start = text.length > 300 && first > 80 && first < Infinity ? first - 80 : 0;
    const context = Object.assign(document.createElement("p"), { className: "context" });
    context.textContent = `${start ? "…" : ""}${text.slice(start, start + 300)}${text.length > start + 300 ? "…" : ""}`;
    const made = document.createElement("li");
    made.append(link, context);
    return made;
  }

  addEventListener("DOMContentLoaded", () => {
    const typed = new URLSearchParams(location.search).get("q") ?? "";
    const [results, query] = [document.getElementById("search-results"), plain(typed).slice(0, 1000)];
    document.querySelectorAll("input[name=q]").forEach((input) => (input.value = typed));
    if (!query) return;
    const [found, terms] = ranked(PASSAGES, query);
    const summary = results.querySelector(".search-summary");
    summary.textContent = summary.dataset[found.length ? "some" : "none"].replace("{}", found.length);
    results.querySelector("ul").replaceChildren(...found.map((each) => item(each, terms)));
    const other = document.getElementById("search-in-chinese");
    if (other && HAN.test(query)) {
      other.querySelector("a").search = location.search;
      other.hidden = false;
    }
  });
}
