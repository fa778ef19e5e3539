// A vote that did not arrive is sent again, also after a reload. That is safe: the same vote twice is one vote.

import { _ } from "../language.js";
import { keep, recall } from "./kept.js";

const KEY = `ballot:${location.pathname}`;
const LONGEST_WAIT_MS = 8000;
let wait = 500;
let timer;

const say = (detail) => document.dispatchEvent(new CustomEvent("arena:say", { detail }));

// A vote is for the answers that were shown: one pair of a study, or a battle up to one turn.
const ballotOf = (form, winner) => ({
  winner,
  action: form.getAttribute("action"),
  turn: form.elements.last_turn?.value,
});

function sendKept() {
  const kept = recall(KEY);
  if (!kept) return;
  keep(KEY, null);
  const form = document.getElementById("vote");
  const shown = form && ballotOf(form, kept.winner);
  if (shown?.action !== kept.action) say(""); // Those answers have their vote.
  else if (shown.turn !== kept.turn) {
    say(_("This battle went on in another tab, so your vote was not stored. Read the latest turn first."));
  } else form.querySelector(`[value="${CSS.escape(kept.winner)}"]`).click();
}

document.addEventListener("htmx:before:request", ({ target, detail: { ctx } }) => {
  if (target.matches("[data-background]")) return;
  // Whatever the voter does next takes the place of a vote that still waits.
  clearTimeout(timer);
  const winner = target.id === "vote" ? ctx.request.body.get("winner") : null;
  keep(KEY, winner ? ballotOf(target, winner) : null);
  for (const button of document.querySelectorAll("#vote button")) {
    button.classList.toggle("sending", button.value === winner);
  }
});

document.addEventListener("arena:failed", ({ detail }) => {
  if (!detail.request.body?.get("winner")) return;
  if (detail.status === 0 || detail.status >= 500) {
    detail.message = _("Your vote has not reached the arena yet. It is kept, and will be sent again in a moment.");
    timer = setTimeout(sendKept, wait);
    wait = Math.min(2 * wait, LONGEST_WAIT_MS);
  } else {
    keep(KEY, null);
    document.querySelector("#vote .sending")?.classList.remove("sending");
  }
});

addEventListener("load", sendKept);
