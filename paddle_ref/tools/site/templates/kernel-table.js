{
  const form = document.getElementById("kernel-filter");
  const table = document.querySelector(".kernel-table table");
  const header = table.tHead.rows[0];
  const rows = [...table.tBodies[0].rows].map((element) => ({
    element,
    names: element.cells[0].textContent.toLowerCase().trim().split(" "),
    lists: [...element.cells].map((cell) => cell.textContent),
  }));

  // `paddle.add_` and `pd_op.add` both mean `add`.
  const wantedNames = () =>
    form.op.value.toLowerCase().split(/[\s,，]+/).filter(Boolean)
      .map((name) => name.replace(/^.*\./, "").replace(/_$/, ""));

  const answer = (cell, list) => {
    const dtype = "notKnown" in cell.dataset ? "" : form.dtype.value;
    const runs = "any" in cell.dataset || list.split(" ").includes(dtype);
    cell.className = dtype && (runs ? "yes" : "no");
    cell.textContent = dtype ? form.dataset[cell.className] : list;
  };

  const update = () => {
    const wanted = wantedNames();
    const matches = (row) => wanted.some((part) => row.names.some((name) => name.includes(part)));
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
    form.count.value = shown.length
      ? form.dataset.count.replace("{shown}", shown.length).replace("{all}", rows.length)
      : form.dataset.none;
  };

  form.addEventListener("input", update);
  form.addEventListener("submit", (event) => event.preventDefault());
  addEventListener("pageshow", update); // by then the browser has restored what was typed
  form.hidden = false;
}
