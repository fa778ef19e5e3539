// Reports every text with a Latin word that a page ever holds, shown or not, but for code and the names of keys.

const reported = new Set();
function read(node) {
  if (node.nodeType === Node.TEXT_NODE) return [node.data];
  if (node.matches?.("script, style, code, kbd, textarea[readonly]")) return [];
  if (node.matches?.("noscript")) return [node.textContent.replace(/<[^>]*>/g, "")];
  const named = ["title", "aria-label", "aria-description", "placeholder", "alt", "label", "data-label", "data-confirm"];
  if (node.matches?.("meta[name=description], meta[property$=title], meta[property$=description]")) named.push("content");
  const children = [...(node.content?.childNodes ?? node.childNodes)];
  return [...named.map((name) => node.getAttribute?.(name) ?? ""), ...children.flatMap(read)];
}
new MutationObserver(() => {
  if (document.readyState === "loading" || !document.contentType.match(/html|svg/)) return;
  const fresh = read(document).filter((text) => /[A-Za-z]{2}/.test(text) && !reported.has(text) && reported.add(text));
  if (fresh.length) reportTexts(location.pathname, fresh);
}).observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
addEventListener("DOMContentLoaded", () => (document.documentElement.dataset.read = ""));
