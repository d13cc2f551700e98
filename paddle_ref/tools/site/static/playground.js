// The playground: the report of `run` for a script, and that of `audit` for a model's program.
import { Results, python, words } from "./python.js";

const form = document.getElementById("playground-form");
const results = new Results();
const LARGEST_PROGRAM = 64 * 2 ** 20; // bytes

const play = (request, bytes) =>
  python.ask(request, { ...results, bytes }).then(({ state }) => [state, words[state]]);

function audit(files) {
  // People drop a model's whole folder, or both of its files. Only the program is needed.
  const file = [...files].find(({ name }) => /\.(json|pdmodel)$|^__model__$/i.test(name)) ?? files[0];
  if (!file || form.program.disabled) return;
  results.during(async () => {
    if (file.size > LARGEST_PROGRAM || /\.pdiparams/i.test(file.name)) return ["failed", words.noProgram];
    return play({ action: "audit", name: file.name }, new Uint8Array(await file.arrayBuffer()));
  });
}

form.onsubmit = (event) => {
  event.preventDefault();
  const request = { text: form.script.value, device: form.card.value, steps: form.steps.valueAsNumber || null };
  results.during(() => play({ action: "run", ...request }));
};
form.program.onchange = () => {
  audit(form.program.files);
  form.program.value = ""; // so that the same file can be chosen again
};
document.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  audit(event.dataTransfer.files);
});
form.after(results.element);
form.hidden = false;
