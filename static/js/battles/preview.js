// Opens an attached file over the page, as the models get it.

import { _ } from "../language.js";

const make = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};

async function textAt(address) {
  const reply = await fetch(address).catch(() => null);
  if (reply?.ok) return reply.text();
  return reply?.status === 404 ? _("This file is no longer kept.") : _("The text could not be loaded. Try again.");
}

async function open({ href, dataset: { preview, name } }) {
  const isImage = preview === "image";
  const body = isImage ? make("img", { src: href, alt: name }) : make("pre", { dir: "auto", tabIndex: 0 }, _("Loading…"));
  const title = make("strong", { className: "truncate", dir: "auto" }, name);
  const note = make("small", { className: "muted" }, isImage ? _("The image that the models get") : _("The text that the models get"));
  const close = make("button", { className: "button small" }, _("Close"));
  const head = make("form", { method: "dialog" }, make("span", {}, title, note), close);
  const dialog = make("dialog", { className: "preview", ariaLabel: name }, head, body);
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
  // Keys pressed here are not meant for the vote buttons behind it.
  dialog.addEventListener("keydown", (event) => event.stopPropagation());
  document.body.append(dialog);
  dialog.showModal();
  if (!isImage) body.textContent = await textAt(href);
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-preview]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (!document.querySelector(".preview")) open(link);
});
