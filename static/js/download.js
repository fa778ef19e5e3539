// A download leaves the page as it is, so the page itself has to say that one was asked for.

import { _ } from "./language.js";

const form = document.querySelector("#download-form");
const status = document.querySelector("#download-status");
const DOUBLE_CLICK_MS = 2000;
let last = null;

form.addEventListener("submit", (event) => {
  const query = String(new URLSearchParams(new FormData(form)));
  if (last?.query === query && event.timeStamp - last.at < DOUBLE_CLICK_MS) return event.preventDefault();
  last = { query, at: event.timeStamp };
  for (const notice of form.querySelectorAll("[data-about-last-try]")) notice.hidden = true;
  status.textContent = _("The download has been asked for. Your browser shows its progress.");
});

form.addEventListener("input", () => (status.textContent = ""));

// The back button may bring the page back as it was left.
addEventListener("pageshow", () => {
  last = null;
  status.textContent = "";
  for (const notice of form.querySelectorAll("[data-about-last-try]")) notice.hidden = false;
});
