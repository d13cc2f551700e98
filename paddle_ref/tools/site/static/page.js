// What every page has: copy buttons, and a language switch that keeps the reader's place.
addEventListener("DOMContentLoaded", () => {
  const isEnglish = document.documentElement.lang === "en";
  const [copy, copied] = isEnglish ? ["Copy", "Copied"] : ["复制", "已复制"];

  for (const code of document.querySelectorAll("article div.highlight > pre")) {
    if (code.closest(".sphx-glr-script-out")) continue;
    // A block with prompts is followed by a template, which holds its commands alone.
    const next = code.parentElement.parentElement.nextElementSibling;
    const text = next?.matches("template") ? next.content.textContent : code.textContent;
    const button = Object.assign(document.createElement("button"), { type: "button", className: "copy" });
    button.textContent = copy;
    button.onclick = async () => {
      await (navigator.clipboard?.writeText(text) ?? copyBySelecting(text));
      button.textContent = copied;
      setTimeout(() => (button.textContent = copy), 1500);
    };
    code.after(button);
  }

  // Both languages have the same sections and solutions, in the same order.
  const sections = [...document.querySelectorAll("article section[id]")];
  const details = [...document.querySelectorAll("article details")];
  const path = location.pathname;
  const TOP = 80; // pixels, which the navigation bar covers

  for (const link of document.querySelectorAll(".language-switch")) {
    link.addEventListener("click", () => {
      const section = sections.findLast((each) => each.getBoundingClientRect().top <= TOP + 30);
      const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
      const top = target?.getBoundingClientRect().top;
      link.search = location.search;
      link.hash = top > 0 && top < innerHeight ? location.hash : scrollY && section ? section.id : "";
      const box = section?.getBoundingClientRect();
      const place = { path: link.pathname, open: details.map((each) => each.open), id: scrollY && section?.id };
      sessionStorage.setItem("place", JSON.stringify({ ...place, share: box && (TOP - box.top) / box.height }));
    });
  }

  const place = JSON.parse(sessionStorage.getItem("place"));
  sessionStorage.removeItem("place");
  if (place?.path !== path) return;
  details.forEach((each, position) => (each.open = place.open[position]));
  addEventListener("load", () => requestAnimationFrame(() => {
    const box = place.id && document.getElementById(place.id)?.getBoundingClientRect();
    if (box) scrollBy({ top: box.top - TOP + place.share * box.height, behavior: "instant" });
  }));
});

// A page that is not served by HTTPS has no `navigator.clipboard`.
function copyBySelecting(text) {
  const area = Object.assign(document.createElement("textarea"), { value: text });
  area.style.position = "fixed";
  document.body.append(area);
  area.select();
  document.execCommand("copy");
  area.remove();
}
