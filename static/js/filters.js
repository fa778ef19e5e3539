// Keeps filter forms true to their page. A filter form is any GET form that leads back to the page it is on.
// With data-autosubmit, on the form or on a field, choosing from a picker sends it.

import { _ } from "./language.js";

const FOCUS = "filter-focus";

// Attributes, since a field named "method" or "action" hides the form's property of that name.
function isFilter(form) {
  const target = new URL(form.getAttribute("action") ?? "", location.href);
  return (form.getAttribute("method") ?? "get") === "get" && target.pathname === location.pathname;
}

const filterForms = () => [...document.forms].filter(isFilter);
const unappliedNote = (form) => form.querySelector(".unapplied");

function isChanged(picker) {
  const drawn = [...picker.options].findIndex((option) => option.defaultSelected);
  return picker.selectedIndex !== Math.max(drawn, 0);
}

function showUnapplied(form) {
  if (![...form.querySelectorAll("select")].some(isChanged)) return unappliedNote(form)?.remove();
  if (unappliedNote(form)) return;
  const note = Object.assign(document.createElement("div"), { className: "unapplied", role: "status" });
  const button = Object.assign(document.createElement("button"), { className: "button small primary", textContent: _("Apply") });
  form.append(note);
  note.append(_("Not applied yet. Press Enter to apply it."), button);
}

function submitFrom(field) {
  try {
    sessionStorage.setItem(FOCUS, field.name);
  } catch {
    // Storage is blocked: the next page starts with no focus.
  }
  field.form.requestSubmit();
}

function restoreFocus() {
  try {
    const name = sessionStorage.getItem(FOCUS);
    sessionStorage.removeItem(FOCUS);
    const fields = filterForms().flatMap((form) => [...form.elements]);
    fields.find((field) => field.name === name && field.type !== "hidden")?.focus();
  } catch {
    // As above.
  }
}

// On a closed picker every arrow or letter is a change, fired while its key is being handled.
let stepping = false;

function onKey(event) {
  const { target, key } = event;
  if (!target.matches("select") || !target.closest("[data-autosubmit]")) return;
  if (key !== "Enter") {
    stepping = true;
    setTimeout(() => (stepping = false));
  } else if (unappliedNote(target.form)) {
    event.preventDefault();
    submitFrom(target);
  }
}

document.addEventListener("keydown", onKey);
document.addEventListener("keypress", onKey);

document.addEventListener("change", ({ target }) => {
  if (!target.form || !target.closest("[data-autosubmit]")) return;
  if (stepping) showUnapplied(target.form);
  else submitFrom(target);
});

// After Back or a reload, browsers put back what the fields held when the page was left: the next page's choice.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted && performance.getEntriesByType("navigation")[0]?.type === "navigate") return;
  for (const form of filterForms()) {
    form.reset();
    unappliedNote(form)?.remove();
  }
});

for (const form of filterForms()) form.setAttribute("autocomplete", "off");
restoreFocus();
