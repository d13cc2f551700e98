{
  const form = document.getElementById("kernel-filter");
  const table = document.querySelector(".kernel-table table");
  const header = table.tHead.rows[0];
  const rows = [...table.tBodies[0].rows].map((element) => ({
    element,
    names: element.cells[0].textContent.toLowerCase().trim().split(" "),
    lists: [...element.cells].map((cell) => cell.textContent),
  }));

  const api = Object.entries(JSON.parse(document.getElementById("api-names").textContent));
  const typedNames = () => form.op.value.replace(/\(.*?\)/g, " ").split(/[\s,，]+/).filter(Boolean);

  // `paddle.add_` and `pd_op.add` both mean `add`.
  const wantedNames = () => typedNames().map((name) => name.toLowerCase().replace(/^.*\./, "").replace(/_$/, ""));

  // The entry of the API that a name stands for. `fft.rfft` is answered by the missing `paddle.fft`.
  const inApi = (typed) => {
    const path = "." + typed.replace(/^paddle(_ref)?\./, "").replace(/^F\./, "functional.");
    const rank = ([name, kernels]) => 4 * name.endsWith(path) + 2 * Boolean(kernels) + (kernels !== null) - name.length / 1000;
    const alike = api.filter(([name]) => name.toLowerCase().endsWith(path.toLowerCase()));
    const outer = api.find(([name, kernels]) => kernels === null && `paddle${path}`.startsWith(`${name}.`));
    return alike.sort((a, b) => rank(b) - rank(a))[0] ?? outer;
  };
  const sentence = ([name, kernels]) =>
    form.dataset[kernels ? "launches" : kernels === null ? "absent" : "offered"].replace("{name}", name);

  const answer = (cell, list) => {
    const dtype = "notKnown" in cell.dataset ? "" : form.dtype.value;
    const runs = "any" in cell.dataset || list.split(" ").includes(dtype);
    cell.className = dtype && (runs ? "yes" : "no");
    cell.textContent = dtype ? form.dataset[cell.className] : list;
  };

  const update = () => {
    const wanted = wantedNames();
    const found = typedNames().map(inApi);
    const entries = found.filter(Boolean);
    const launched = entries.flatMap(([, kernels]) => kernels?.split(" ") ?? []);
    // A name whose kernels are known stands for those alone, and not for every similar name.
    const parts = wanted.filter((_, position) => !found[position]?.[1]);
    const matches = (row) =>
      launched.includes(row.names[0]) || parts.some((part) => row.names.some((name) => name.includes(part)));
    const shown = rows.filter((row) => !wanted.length || matches(row));
    const exactness = (row) =>
      wanted.includes(row.names[0]) ? 2 : Number(row.names.some((name) => wanted.includes(name)));
    shown.sort((a, b) => exactness(b) - exactness(a));

    [...header.cells].forEach((title, column) => {
      const card = title.dataset.card;
      title.hidden = Boolean(card && form.card.value && card !== form.card.value);
      for (const { element, lists } of column ? shown : []) {
        element.cells[column].hidden = title.hidden;
        answer(element.cells[column], lists[column]);
      }
    });
    table.tBodies[0].replaceChildren(...shown.map((row) => row.element));
    const count = form.dataset.count.replace("{shown}", shown.length).replace("{all}", rows.length);
    const none = entries.length ? "" : form.dataset.none;
    form.count.value = [...entries.map(sentence), shown.length ? count : none].join(" ").trim();
  };

  // The filter is kept in the address, so that a link and the language switch carry it.
  const fields = [form.op, form.dtype, form.card];
  fields.forEach((field) => (field.value = new URLSearchParams(location.search).get(field.name) ?? ""));
  form.addEventListener("input", () => {
    const query = new URLSearchParams(fields.filter(({ value }) => value).map(({ name, value }) => [name, value]));
    history.replaceState(null, "", `${location.pathname}${query.size ? "?" : ""}${query}${location.hash}`);
    update();
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  addEventListener("pageshow", update); // by then the browser has restored what was typed
  form.hidden = false;
}
