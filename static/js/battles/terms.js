// The box for accepting the terms. They may change, or be accepted in another tab, while a page is open.

const box = () => document.getElementById("terms");

async function redraw() {
  const reply = await fetch("/terms/box").catch(() => null);
  if (!reply?.ok) return;
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").getElementById("terms");
  // The same box keeps its tick.
  if (fresh && fresh.dataset.version !== box().dataset.version) box().replaceWith(fresh);
  place();
}

// On a battle's page, the box stands outside the form that sends a follow-up.
function place() {
  box().querySelector("input")?.setAttribute("form", document.getElementById("prompt").form.id);
}

document.addEventListener("arena:failed", async ({ detail: { code } }) => {
  if (!code?.startsWith("terms_")) return;
  await redraw();
  box().querySelector("input")?.focus();
});

document.addEventListener("htmx:after:request", ({ detail: { ctx } }) => {
  if (!box().hidden && !ctx.hx.redirect && ctx.response.status < 400) redraw();
});

document.addEventListener("visibilitychange", () => !document.hidden && !box().hidden && redraw());

place();
