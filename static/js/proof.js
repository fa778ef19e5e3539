// Solves an ALTCHA challenge in a worker while the voter types, and sends the solution with the prompt.

import { _ } from "./language.js";

const field = document.querySelector("input[name=proof]");
const status = document.querySelector("#proof-status");
const FRESH_MILLISECONDS = 5 * 60 * 1000; // half of a challenge's life

let pending = null;
let waiting = false;
let ready = false;

class Explained extends Error {}

async function solve() {
  if (!isSecureContext) throw new Explained(_("The check against scripts failed. It works only over HTTPS."));
  const response = await fetch("/api/v1/challenge");
  if (!response.ok) throw new Explained(_("The check against scripts failed. Reload the page, and try again."));
  const challenge = await response.json();
  const worker = new Worker(field.dataset.worker);
  try {
    const solution = await new Promise((resolve) => {
      worker.onmessage = ({ data }) => resolve(data);
      worker.onerror = () => resolve(null);
      worker.postMessage({ type: "work", challenge });
    });
    if (!solution?.derivedKey) throw new Error("The worker found no solution.");
    return btoa(JSON.stringify({ challenge, solution }));
  } finally {
    worker.terminate();
  }
}

function prepare() {
  if (!pending || Date.now() - pending.since > FRESH_MILLISECONDS) {
    pending = { since: Date.now(), proof: solve() };
    pending.proof.catch(() => {}); // reported when the voter sends
  }
  return pending.proof;
}

function say(text) {
  status.textContent = text;
  status.hidden = !text;
}

// In the capture phase, so that htmx sees the event only once the proof is in the form.
document.addEventListener(
  "submit",
  async (event) => {
    if (event.target !== field.form || ready) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (waiting) return;
    waiting = true;
    say(_("Checking that you are not a script…"));
    try {
      field.value = await prepare();
      say("");
      await new Promise((resolve) => setTimeout(resolve)); // a form ignores a submit during its own event
      ready = true;
      field.form.requestSubmit();
    } catch (error) {
      say(error instanceof Explained ? error.message : _("The check against scripts failed. Please try again."));
    } finally {
      pending = null; // a proof is good for one battle
      waiting = ready = false;
    }
  },
  true,
);

field.form.addEventListener("input", prepare);
