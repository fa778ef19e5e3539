// The page follows the answers as they grow, until the reader scrolls up.

const SLACK = 32;
const latest = document.getElementById("latest");
const status = () => document.getElementById("state").dataset.status;
let answering = status() === "answering";
let following = answering;
let position = scrollY;

// Where the page stands when the newest text is just above the vote. On a phone only one answer is in view,
// and it may be the shorter one.
function newestText() {
  const end = document.documentElement.scrollHeight - innerHeight;
  const panes = document.querySelector(".turn:last-child > .pair > .panes");
  if (!panes || panes.scrollWidth <= panes.clientWidth) return end;
  const side = Math.abs(panes.scrollLeft) > (panes.scrollWidth - panes.clientWidth) / 2 ? "b" : "a";
  const text = panes.querySelector(`[data-side="${side}"] > .answer > :last-child`) ?? panes;
  const room = innerHeight - document.querySelector(".dock").offsetHeight;
  return Math.min(end, scrollY + text.getBoundingClientRect().bottom - room + SLACK);
}

function noticeReader() {
  if (scrollY < position - 1) following = scrollY >= newestText() - 2;
  else if (scrollY > position) following ||= scrollY >= newestText() - SLACK;
  position = scrollY;
  latest.hidden = following || !answering;
}

function follow() {
  if (following) scrollTo(0, Math.max(scrollY, newestText()));
  position = scrollY;
  latest.hidden = following || !answering;
}

addEventListener("scroll", noticeReader, { passive: true });
// A scroll event comes a frame late, by when new text may already have pulled the page down again.
document.addEventListener("htmx:before:swap", noticeReader);

document.addEventListener("htmx:finally:swap", () => {
  const wasAnswering = answering;
  answering = status() === "answering";
  if (answering && !wasAnswering) following = true;
  if (status() !== "voted" && (answering || wasAnswering)) follow();
});

latest.addEventListener("click", () => {
  following = true;
  follow();
});

follow();
