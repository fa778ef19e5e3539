// The console's pages of models, and its answer to an outdated form.

document.addEventListener("click", ({ target }) => {
  const offer = target.closest("[data-offer]");
  if (!offer) return;
  offer.form.elements.model.value = offer.dataset.offer;
  offer.form.elements.model.focus();
});

// A model may think for a minute, and each further click would be paid for.
document.addEventListener("submit", ({ submitter }) => {
  if (!submitter?.dataset.busy) return;
  const label = submitter.textContent;
  // Were it to shrink, a second click would land on its neighbour, and a link there cancels the form.
  submitter.style.minWidth = `${submitter.offsetWidth}px`;
  Object.assign(submitter, { disabled: true, textContent: submitter.dataset.busy });
  addEventListener("pageshow", () => Object.assign(submitter, { disabled: false, textContent: label }), { once: true });
});

// A page that answered a form is not stored, so Back could only send the form again. It leads to the form's page instead.
document.addEventListener("click", ({ target }) => {
  const exits = target.closest("a, button")?.closest("[data-stands-for]");
  if (exits) history.replaceState(null, "", exits.dataset.standsFor);
});

// The next page may have the same button in the same place, and be there before a double click ends.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("[data-busy]")) event.preventDefault();
});
