// Says why a request failed, and keeps the error's body out of the page. It then raises "arena:failed" on
// the element that asked, with the status: 0 where no reply came. Once the arena can be reached again, it raises
// "arena:reconnected". Other scripts speak here by raising "arena:say" with a message, or with "" for none.

import { _ } from "../language.js";

const UNREACHABLE = _("The arena could not be reached. Nothing is lost: check your connection and try again.");
const RECONNECTED = _("The connection is back. If what you last did does not show here, do it again.");
// A page sends one request at a time, so one that gets no reply holds up every button.
const TIMEOUT_MS = 20_000;
const PROBE_MS = 2000;
let probe;

const notice = () => document.getElementById("problem");
const isSaying = (message) => !notice().hidden && notice().querySelector(".notice-body").textContent === message;

function show(message) {
  const element = notice();
  const isGoodNews = message === RECONNECTED;
  element.className = `notice ${isGoodNews ? "info" : "danger"}`;
  element.setAttribute("role", isGoodNews ? "status" : "alert");
  element.querySelector(".notice-body").textContent = message;
  element.hidden = !message;
  const { top, bottom } = element.getBoundingClientRect();
  if (!isGoodNews && (top < 0 || bottom > innerHeight)) element.scrollIntoView({ block: "nearest" });
  if (message === UNREACHABLE) probeSoon();
}

function probeSoon() {
  clearTimeout(probe);
  probe = setTimeout(async () => {
    if (!isSaying(UNREACHABLE)) return;
    const reply = await fetch("/healthz", { signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(() => null);
    if (!reply || reply.status >= 500) return probeSoon();
    if (isSaying(UNREACHABLE)) show(RECONNECTED);
    document.dispatchEvent(new Event("arena:reconnected"));
  }, PROBE_MS);
}

function fail(ctx, status, message) {
  const source = ctx.sourceElement;
  const detail = { status, message, code: problemIn(ctx.text)?.code, request: ctx.request };
  (source.isConnected ? source : document).dispatchEvent(new CustomEvent("arena:failed", { bubbles: true, detail }));
  // Requests that the voter did not make try again by themselves, unless they were refused.
  const refused = status >= 400 && status < 500;
  if (refused || !source.matches("[data-background]")) show(detail.message);
}

function problemIn(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null; // The reply is a proxy's, not the arena's.
  }
}

function explain({ text, response }) {
  const detail = problemIn(text)?.detail;
  if (typeof detail === "string") return detail;
  if ([502, 503, 504].includes(response.status)) return UNREACHABLE;
  return _("The arena did not take the request (error {status}). Try again in a moment.", { status: response.status });
}

document.addEventListener("arena:say", ({ detail }) => show(detail));

document.addEventListener("htmx:config:request", ({ detail: { ctx } }) => (ctx.request.timeout ??= TIMEOUT_MS));

document.addEventListener("htmx:before:request", ({ target }) => {
  if (!target.matches("[data-background]")) show("");
});

document.addEventListener("htmx:after:request", (event) => {
  const { ctx } = event.detail;
  if (ctx.response.status < 400) return;
  event.preventDefault();
  fail(ctx, ctx.response.status, explain(ctx));
});

document.addEventListener("htmx:error", ({ detail: { ctx } }) => {
  if (ctx) fail(ctx, 0, UNREACHABLE);
});
