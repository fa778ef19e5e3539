// The files that go with the prompt being typed. Each is uploaded as soon as it is picked, dropped or pasted.

import { _, language, ngettext } from "../language.js";

const API = "/api/v1/attachments";
const list = document.getElementById("files");
const form = list?.closest("form");
const rules = list && JSON.parse(list.dataset.rules);
// By item of the list: the arena's description of its file.
const described = new WeakMap();
// Each ends as false if its file was refused.
const uploads = new Set();
let refusals = [];
let isWaiting = false;

const say = (message) => document.dispatchEvent(new CustomEvent("arena:say", { detail: message }));
const announce = (message) => (document.getElementById("files-status").textContent = message);
const changed = () => form.dispatchEvent(new Event("input", { bubbles: true }));
// One that a battle has is refused, and any that is left over expires.
const discard = ({ id }) => fetch(`${API}/${id}`, { method: "DELETE" }).catch(() => {});

export const attached = () => [...(list?.children ?? [])].map((item) => described.get(item)).filter(Boolean);

export const offered = () => JSON.parse(list?.dataset.files ?? "[]");

export function restore(files) {
  for (const file of list ? files : []) {
    if (!attached().some(({ id }) => id === file.id)) describe(newItem(file.name), file);
  }
}

export function forget(ids) {
  for (const item of [...(list?.children ?? [])]) if (ids.includes(described.get(item)?.id)) item.remove();
}

function newItem(name, cancel) {
  const item = document.getElementById("file-to-send").content.firstElementChild.cloneNode(true);
  const remove = item.querySelector("button");
  item.querySelector("bdi").textContent = name;
  item.ariaBusy = "true";
  remove.ariaLabel = _("Remove {name}", { name });
  remove.addEventListener("click", () => {
    cancel?.abort();
    if (described.get(item)?.isUnsent) discard(described.get(item));
    item.remove();
    say("");
    announce(_("Removed {name}.", { name }));
    document.querySelector("#attach button").focus();
    changed();
  });
  list.append(item);
  return item;
}

function describe(item, file) {
  const link = item.querySelector("a");
  described.set(item, { language, ...file });
  item.removeAttribute("aria-busy");
  // A draft outlives a change of language.
  item.querySelector("small").textContent = described.get(item).language === language ? file.summary : "";
  item.append(Object.assign(document.createElement("input"), { type: "hidden", name: "attachments", value: file.id }));
  link.href = `${API}/${file.id}`;
  Object.assign(link.dataset, { preview: file.kind, name: file.name });
  if (file.kind === "image") link.firstElementChild.replaceWith(Object.assign(new Image(), { src: link.href, alt: "" }));
}

function refuse(message) {
  if (!refusals.includes(message)) refusals.push(message);
  say(refusals.join("\n"));
  return false;
}

async function upload(file) {
  const { name } = file;
  if (list.children.length >= rules.max_files) {
    return refuse(ngettext("“{name}” was not attached: a prompt takes up to {n:,} file.", "“{name}” was not attached: a prompt takes up to {n:,} files.", rules.max_files, { name }));
  }
  if (file.size > rules.max_megabytes * 1e6) {
    return refuse(_("“{name}” is larger than the limit of {megabytes} MB.", { name, megabytes: rules.max_megabytes }));
  }
  const cancel = new AbortController();
  const item = newItem(file.name, cancel);
  const body = new FormData();
  body.append("file", file);
  const reply = await fetch(`${API}?lang=${language}`, { method: "POST", body, signal: cancel.signal }).catch(() => null);
  const answer = await reply?.json().catch(() => null);
  if (cancel.signal.aborted) return true;
  if (reply?.ok && answer && (rules.images || answer.kind !== "image")) {
    describe(item, { ...answer, isUnsent: true });
    announce(_("Attached {name}.", { name }));
    changed();
    return true;
  }
  item.remove();
  if (reply?.ok && answer) {
    discard(answer);
    return refuse(_("“{name}” is an image, and this arena has no two models that take images.", { name }));
  }
  if (answer?.detail) return refuse(answer.detail);
  // A proxy in front of the arena may have a limit of its own.
  if (reply?.status === 413) return refuse(_("“{name}” was not uploaded: it is larger than this site takes.", { name }));
  return refuse(_("“{name}” was not uploaded: check your connection, and try again.", { name }));
}

function add(files) {
  refusals = [];
  say("");
  for (const file of files) {
    const pending = upload(file).finally(() => uploads.delete(pending));
    uploads.add(pending);
  }
}

// The prompt goes once all its files have arrived, and not at all if one is refused.
async function holdUntilUploaded(event) {
  if (event.target !== form || !uploads.size) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  if (isWaiting) return;
  const send = document.getElementById("send");
  let isWhole = (isWaiting = send.disabled = true);
  while (uploads.size) isWhole = (await Promise.all(uploads)).every(Boolean) && isWhole;
  isWaiting = send.disabled = false;
  if (isWhole) setTimeout(() => form.requestSubmit());
}

function onDrag(event) {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault(); // or the browser would leave the page for the file
  const isOpen = Boolean(document.getElementById("attach").offsetParent);
  event.dataTransfer.dropEffect = isOpen ? "copy" : "none";
  list.parentElement.classList.toggle("dropping", isOpen && event.type === "dragover");
  if (isOpen && event.type === "drop") add(event.dataTransfer.files);
}

function onPaste(event) {
  const { files, types } = event.clipboardData;
  // Word and Excel put a picture of the copied text beside the text itself.
  const isText = types.includes("text/plain") && types.includes("text/html");
  if (!files.length || isText || !document.getElementById("attach").offsetParent) return;
  event.preventDefault();
  add(files);
}

if (list) {
  document.getElementById("attach").hidden = false;
  for (const button of form.querySelectorAll("[data-opens]")) {
    const input = document.getElementById(button.dataset.opens);
    button.addEventListener("click", () => input.click());
    input.addEventListener("change", () => {
      add([...input.files]);
      input.value = ""; // so that the same file can be picked again
    });
  }
  for (const type of ["dragover", "dragleave", "drop"]) document.addEventListener(type, onDrag);
  document.addEventListener("paste", onPaste);
  // In the capture phase, so that htmx sees the event only once the files are in the form.
  document.addEventListener("submit", holdUntilUploaded, true);
  // A pair that cannot take an image leaves the voter a new battle to use it in.
  form.addEventListener("arena:failed", ({ detail }) => form.toggleAttribute("data-refused", detail.status === 422));
}
