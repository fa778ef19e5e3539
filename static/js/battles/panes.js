// The switch between two answers on a phone.

function markAnswerInView(panes) {
  // Where the page runs from right to left, B stands on the left, and scrollLeft counts down from 0.
  const second = Math.abs(panes.scrollLeft) > (panes.scrollWidth - panes.clientWidth) / 2;
  const [a, b] = panes.parentElement.querySelectorAll(".pane-switch button");
  a.setAttribute("aria-pressed", !second);
  b.setAttribute("aria-pressed", second);
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest(".pane-switch button");
  if (!button) return;
  const pair = button.closest(".pair");
  const panes = pair.querySelector(".panes");
  panes.scrollLeft = button.previousElementSibling ? panes.scrollWidth * (document.dir === "rtl" ? -1 : 1) : 0;
  // Whoever read one answer to its end wants the other from its start.
  if (pair.getBoundingClientRect().top < 0) pair.scrollIntoView();
});

document.addEventListener(
  "scroll",
  ({ target }) => {
    if (target.matches?.(".panes")) markAnswerInView(target);
  },
  { capture: true, passive: true },
);

document.addEventListener("htmx:finally:swap", () => document.querySelectorAll(".panes").forEach(markAnswerInView));

// The second click of a double click would land on whatever the first one brought up.
document.addEventListener(
  "click",
  (event) => {
    if (event.detail > 1 && event.target.closest(".dock .button")) event.preventDefault();
  },
  { capture: true },
);
