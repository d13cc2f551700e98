// The page's side of the worker in which Python runs. Nothing is loaded before the first request.
const settings = JSON.parse(document.getElementById("python-settings").textContent);
export const { words } = settings;
export default settings;

export const element = (tag, properties = {}, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};
export const button = (text, onclick) => element("button", { type: "button", onclick }, text);

class Stopped extends Error {}

export const python = {
  worker: null,
  pending: null,
  history: null, // the device and the blocks that the worker's variables come from

  ask(request, { onOutput, onProgress, bytes } = {}) {
    this.worker ??= new Worker(new URL(settings.worker, location.href), { type: "module" });
    return new Promise((resolve, reject) => {
      this.pending = reject;
      this.worker.onerror = () => reject(new Error(words.cannotLoad));
      this.worker.onmessage = ({ data }) => {
        if ("output" in data) onOutput?.(data.output);
        else if ("progress" in data) onProgress?.(data.progress);
        else if ("failure" in data) reject(new Error(`${words.cannotLoad} ${data.failure}`));
        else resolve(data.result);
      };
      this.worker.postMessage({ request, bytes });
    });
  },

  stop() {
    this.worker?.terminate();
    this.worker = this.history = null;
    this.pending?.(new Stopped());
  },
};

// Where one run shows its progress, its Stop button and its output. Output is always plain text.
export class Results {
  constructor() {
    this.status = element("span", { role: "status" });
    this.progress = element("progress", { hidden: true, ariaLabel: words.loading });
    this.stop = Object.assign(button(words.stop, () => python.stop()), { hidden: true });
    this.output = element("pre", { className: "python-output", hidden: true, tabIndex: 0, lang: "en" });
    const line = element("div", { className: "python-status" }, this.progress, this.stop, this.status);
    this.element = element("div", { className: "python-results" }, line, this.output);
  }

  onOutput = (text) => {
    this.output.hidden = false;
    this.output.append(text);
  };

  onProgress = (share) => {
    this.status.textContent = share < 1 ? words.loading : words.running;
    if (share < 1) this.progress.value = share;
    else this.progress.removeAttribute("value");
  };

  // `work` gives the state in which it ended, and a sentence about that.
  async during(work) {
    const starters = document.querySelectorAll(".python-start");
    const focused = document.activeElement;
    const setBusy = (isBusy) => {
      starters.forEach((each) => (each.disabled = isBusy));
      this.progress.hidden = this.stop.hidden = !isBusy;
      (isBusy ? this.stop : focused).focus({ preventScroll: true });
    };
    this.output.replaceChildren();
    this.output.hidden = true;
    this.element.dataset.state = "running";
    this.onProgress(python.worker ? 1 : 0);
    setBusy(true);
    const [state, sentence] = await work().catch((error) => {
      if (error instanceof Stopped) return ["stopped", words.stopped];
      python.stop();
      return ["failed", error.message];
    });
    setBusy(false);
    this.status.textContent = sentence;
    this.element.dataset.state = state;
    if (state === "lacks") this.output.hidden = true;
  }
}

export function editor(text, label) {
  const area = element("textarea", { className: "python-editor", value: text, wrap: "off", ariaLabel: label });
  area.spellcheck = false;
  area.autocapitalize = "off";
  (area.oninput = () => (area.rows = Math.max(area.value.split("\n").length + 1, 4)))();
  return area;
}
