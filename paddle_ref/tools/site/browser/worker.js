// Python runs in this worker, so that the page stays responsive, and so that Stop can end it.
import { loadPyodide } from "./pyodide.mjs";

const address = (name) => new URL(name, import.meta.url).href;
const fetched = async (name) => {
  const response = await fetch(address(name));
  if (!response.ok) throw new Error(`${name}: ${response.status}`);
  return response;
};

async function start() {
  postMessage({ progress: 0.05 });
  const [wheels, source, session] = ["wheels.json", "paddle_ref.zip", "session.py"].map(fetched);
  const pyodide = await loadPyodide({ indexURL: address("."), stdin: () => null });
  postMessage({ progress: 0.5 });
  await pyodide.loadPackage((await (await wheels).json()).map(address), { messageCallback() {} });
  postMessage({ progress: 0.8 });
  pyodide.unpackArchive(await (await source).arrayBuffer(), "zip", { extractDir: "/source" });
  pyodide.FS.writeFile("/source/session.py", await (await session).text());
  return pyodide.runPython("import sys; sys.path.append('/source'); from session import answer; answer");
}

const started = start();
onmessage = async ({ data }) => {
  try {
    const answer = await started;
    postMessage({ progress: 1 });
    const show = (output) => postMessage({ output });
    postMessage({ result: JSON.parse(answer(JSON.stringify(data.request), show, data.bytes)) });
  } catch (error) {
    postMessage({ failure: String(error) });
  }
};
