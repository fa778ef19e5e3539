// Keys that stand for buttons. A key only selects its button, and Enter confirms, so typing never presses one.
//
// A button names its key in aria-keyshortcuts. Any other character, or a second one, is typing: it goes to the
// page's [data-takes-typing] box, together with the character that made the selection.

import { _ } from "../language.js";

// The voter's last move: "typed", "escaped" (they asked for the keys), or null.
let lastMove = null;
let selected = null;
let heldCharacter = "";

const visible = (selector) => [...document.querySelectorAll(selector)].filter((element) => element.offsetParent);
const controls = () => visible("[aria-keyshortcuts]:not(:disabled)");

function hint(text) {
  const element = document.querySelector(".key-hint");
  if (element && element.textContent !== text) element.textContent = text;
}

function select(control) {
  selected?.classList.remove("selected");
  selected = control;
  if (!control) {
    heldCharacter = "";
    return hint("");
  }
  control.classList.add("selected");
  const words = [...control.childNodes].filter((node) => node instanceof Text).map((node) => node.data);
  const label = words.join("").trim();
  if (controls().length > 1) hint(_("Press Enter for “{label}”. Arrows change it, Esc cancels.", { label }));
  else hint(_("Press Enter for “{label}”. Esc cancels.", { label }));
}

// By its place too: on AZERTY the digit row gives & é " ' without Shift, and a Cyrillic layout has no N.
function controlFor({ key, code, shiftKey }) {
  return controls().find((control) => {
    const name = control.getAttribute("aria-keyshortcuts");
    const byPlace = !shiftKey && !/^[a-z]$/i.test(key) && [`Digit${name}`, `Key${name}`].includes(code);
    return byPlace || key.toUpperCase() === name;
  });
}

function isCharacter(event) {
  const isCommand = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  return !isCommand && /^(.|Dead|Process)$/u.test(event.key);
}

function startTyping(box) {
  const held = heldCharacter;
  select(null);
  lastMove = "typed";
  if (!box) {
    // A space or Enter further on in the text would press whatever has the focus.
    document.activeElement.closest("a, button, input")?.blur();
    return hint(_("That looked like typing, so the keys are off. Press Esc to use them."));
  }
  box.focus();
  box.setRangeText(held, box.value.length, box.value.length, "end");
  if (held) box.dispatchEvent(new Event("input", { bubbles: true }));
}

function onCharacter(event) {
  const isFirst = !heldCharacter && lastMove !== "typed";
  if (event.key === " " && isFirst) return; // It scrolls, or presses the button that has the focus.
  const [box] = visible("[data-takes-typing]");
  const continuesDraft = box?.value && lastMove !== "escaped";
  const control = isFirst && !continuesDraft && controlFor(event);
  if (!control) return startTyping(box);
  event.preventDefault();
  select(control);
  heldCharacter = event.key === "Dead" ? "" : event.key;
}

function onSelection(event) {
  const rightwards = document.dir === "rtl" ? -1 : 1;
  const step = { ArrowLeft: -rightwards, ArrowRight: rightwards }[event.key];
  if (step) {
    select(controls()[controls().indexOf(selected) + step] ?? selected);
  } else if (event.key === "Enter" && !event.shiftKey) {
    const control = selected;
    reset(null);
    control.click();
  } else return;
  event.preventDefault();
}

function reset(move) {
  select(null);
  lastMove = move;
}

document.addEventListener("keydown", (event) => {
  // Autofill raises this event with no key.
  if (!event.key || event.isComposing) return;
  // Safari ends a composition before the key that confirms or cancels it, and marks that key only by this code.
  if (event.keyCode === 229 && ["Enter", "Escape"].includes(event.key)) return;
  const field = event.target.closest("textarea, select, input:not([type=checkbox], [type=radio])");
  if (event.key === "Escape") {
    if (field?.matches("[data-takes-typing]")) field.blur();
    reset("escaped");
  } else if (event.key === "Tab") reset(null);
  else if (field) reset("typed");
  else if (selected && event.repeat) event.preventDefault();
  else if (isCharacter(event)) onCharacter(event);
  else if (event.key === "Backspace") select(null);
  // A button that has been drawn afresh stands for answers that the voter has not chosen between.
  else if (selected?.isConnected) onSelection(event);
});

document.addEventListener("pointerdown", () => reset(null));

document.addEventListener("htmx:finally:swap", () => {
  if (selected && !selected.isConnected) select(null);
});
