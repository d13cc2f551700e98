// The buttons that edit and run a page's blocks, and the editor that checks an exercise.
import settings, { Results, button, editor, element, python, words } from "./python.js";

const blocks = [...document.querySelectorAll("template[data-kind]")].map((marker) => ({
  marker,
  shown: marker.previousElementSibling,
  area: null,
  // An edited block is run as the reader typed it. Otherwise its output is compared with the page's.
  request() {
    const { kind, name, device, source } = marker.dataset;
    const isEdited = this.area && this.area.value !== marker.content.textContent;
    const text = isEdited ? this.area.value : source;
    return { action: "block", kind: isEdited && kind === "pycon" ? "typed" : kind, name, device, text };
  },
}));
const pickers = [];
const ending = ({ state, what }) => [state, words[state].replace("{}", what)];

// Bring the variables to where they are after `earlier`. Only what has not run yet is run.
async function catchUp(earlier, results, mayKeepLater) {
  const device = pickers[0].value;
  const wanted = [device, ...earlier.map((each) => each.request())];
  const texts = wanted.map((each) => JSON.stringify(each));
  const done = python.history?.slice(0, mayKeepLater ? texts.length : undefined);
  const { onProgress } = results;
  if (!done || done.some((text, position) => text !== texts[position])) {
    const request = { action: "start", device, usual: settings.device, needs: settings.needs };
    await python.ask(request, { onProgress });
    python.history = texts.slice(0, 1);
  } else {
    python.history = done;
  }
  for (const request of wanted.slice(python.history.length)) await runRecorded(request, { onProgress });
}

function runRecorded(request, listeners) {
  python.history.push(JSON.stringify(request));
  return python.ask(request, listeners);
}

function devicePicker() {
  const options = ["", ...settings.devices].map((name) => new Option(words[name || "asWritten"], name));
  const picker = element("select", { className: "python-start", ariaLabel: words.device }, ...options);
  picker.onchange = () => pickers.forEach((each) => (each.value = picker.value));
  pickers.push(picker);
  return picker;
}

function starter(text, results, work) {
  const made = button(text, () => results.during(work));
  made.className = "python-start";
  return made;
}

function addControls(block, position) {
  const results = new Results();
  const run = starter(words.run, results, async () => {
    // An example may train for a minute, so running one of its blocks again does not start it over.
    await catchUp(blocks.slice(0, position), results, settings.isExample);
    return ending(await runRecorded(block.request(), results));
  });
  const edit = button(words.edit, () => {
    const wasEditing = Boolean(block.area);
    block.area?.remove();
    block.area = wasEditing ? null : editor(block.marker.content.textContent, words.code);
    block.shown.hidden = !wasEditing;
    edit.textContent = wasEditing ? words.edit : words.undo;
    if (block.area) block.marker.after(block.area);
    block.area?.focus();
  });
  const controls = element("div", { className: "python-controls" }, run, edit, devicePicker());
  block.marker.after(element("div", { className: "python-block" }, controls, results.element));
}

// The last block of the solution is the check. It runs after the reader's code.
function addExercise(solution) {
  const own = blocks.filter(({ marker }) => solution.contains(marker));
  if (!own.length) return;
  const [area, results] = [editor("", words.yourAnswer), new Results()];
  area.placeholder = words.yourAnswer;
  const check = starter(words.check, results, async () => {
    await catchUp(blocks.slice(0, blocks.indexOf(own[0])), results, false);
    const answer = await runRecorded({ action: "block", kind: "typed", text: area.value }, results);
    if (answer.state !== "ran") return ending(answer);
    const { state, what } = await runRecorded(own.at(-1).request(), results);
    if (state === "ran") return ["right", words.right];
    return state === "lacks" && !settings.needs.length ? ending({ state, what }) : ["wrong", words.wrong];
  });
  const controls = element("div", { className: "python-controls" }, check);
  solution.before(element("div", { className: "python-exercise" }, area, controls, results.element));
}

blocks.forEach((block, position) => block.marker.dataset.kind !== "file" && addControls(block, position));
document.querySelectorAll("details.solution").forEach(addExercise);
