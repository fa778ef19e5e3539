// Behaviours that any page can ask for with a data attribute.

import { _ } from "./language.js";

function toggleTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  root.dataset.theme = theme;
  try {
    // Choosing what the system has means following the system again.
    if (theme === system) localStorage.removeItem("theme");
    else localStorage.setItem("theme", theme);
  } catch {
    // Storage is blocked: the choice lasts for this page.
  }
}

async function writeToClipboard(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // An arena on plain HTTP inside a company has no clipboard API.
  const focused = document.activeElement;
  const holder = Object.assign(document.createElement("textarea"), { value: text, className: "visually-hidden" });
  document.body.append(holder);
  holder.select();
  const copied = document.execCommand("copy");
  holder.remove();
  focused?.focus({ preventScroll: true });
  if (!copied) throw new Error("The browser refused to copy.");
}

// data-copy holds a selector, looked up from the nearest ancestor that contains a match.
async function copy(button) {
  let source = null;
  for (let scope = button.parentElement; scope && !source; scope = scope.parentElement) {
    source = scope.querySelector(button.dataset.copy);
  }
  const label = button.querySelector("span") ?? button;
  button.dataset.label ??= label.textContent;
  try {
    await writeToClipboard(source.value ?? source.textContent);
    label.textContent = _("Copied");
  } catch {
    label.textContent = _("Could not copy");
  }
  setTimeout(() => (label.textContent = button.dataset.label), 1500);
}

document.addEventListener("click", ({ target }) => {
  if (target.closest(".theme-toggle")) toggleTheme();
  const copyButton = target.closest("[data-copy]");
  if (copyButton) copy(copyButton);
  if (!target.closest(".language-switch")) document.querySelector(".language-switch")?.removeAttribute("open");
});

document.addEventListener("keydown", ({ key }) => {
  const menu = document.querySelector(".language-switch[open]");
  if (key !== "Escape" || !menu) return;
  menu.open = false;
  menu.querySelector("summary").focus();
});

document.addEventListener(
  "submit",
  (event) => {
    const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
    if (question && !confirm(question)) {
      event.preventDefault();
      event.stopImmediatePropagation();
    }
  },
  { capture: true },
);

for (const tab of document.querySelectorAll(".tabs [aria-current]")) {
  const tabs = tab.parentElement;
  tabs.scrollLeft = tab.offsetLeft - tabs.offsetLeft - (tabs.clientWidth - tab.offsetWidth) / 2;
}
