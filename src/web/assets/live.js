// Fetches parts of the page anew and puts them in place, without moving what the user is reading.

import { morph } from "./morph.js";

const POLL_MS = 2000;
/** A reader who is this close to the end of a conversation is following it. */
const NEAR_END_PX = 80;

/** Counts the user's own requests, so that an answer to an earlier one, or to a poll, cannot overwrite theirs. */
let latest = 0;
/** How many of those have not been answered yet. */
let awaited = 0;

/** @returns {boolean} False if the user has reloaded the page, or come back to it. */
export function isFirstShowing() {
  const [visit] = performance.getEntriesByType("navigation");
  return !(visit instanceof PerformanceNavigationTiming) || visit.type === "navigate";
}

/**
 * @param {string} trouble Empty if there is none.
 * @returns {void}
 */
function report(trouble) {
  const status = document.getElementById("status");
  if (status && status.textContent !== trouble) status.textContent = trouble;
  document.body.classList.toggle("stale", trouble !== "");
}

/**
 * @param {string} address
 * @param {RequestInit} [options]
 * @returns {Promise<{page: Document, response: Response} | null>} Null if the server is not to be had.
 */
async function load(address, options) {
  try {
    const response = await fetch(address, options);
    if (response.status === 403) {
      report("Updates have stopped: the address has changed. Open the one that brain serve printed.");
      return null;
    }
    return { page: new DOMParser().parseFromString(await response.text(), "text/html"), response };
  } catch {
    report("Updates have stopped: brain serve is not running. What you see may be out of date.");
    return null;
  }
}

/**
 * Runs `change`, and scrolls so that the first row in view stays where it was, or the end of a conversation in view.
 * @param {() => void} change
 * @returns {void}
 */
function holdingStill(change) {
  const root = document.documentElement;
  const isAtEnd = root.scrollHeight - scrollY - innerHeight < NEAR_END_PX;
  const isFollowing = isAtEnd && document.getElementById("end") !== null && !getSelection()?.toString();
  const rows = [...document.querySelectorAll("main :is(li, article)[id]")];
  const anchor = scrollY > 0 ? rows.find((row) => row.getBoundingClientRect().top >= 0) : undefined;
  const top = anchor?.getBoundingClientRect().top ?? 0;
  const height = root.scrollHeight;
  change();
  if (isFollowing && root.scrollHeight > height) scrollTo(scrollX, root.scrollHeight);
  else if (anchor?.isConnected) scrollBy(0, anchor.getBoundingClientRect().top - top);
}

/**
 * Shows the parts with these ids as `address` has them. Where it gives an error, the first part shows that.
 * @param {string} address
 * @param {string[]} ids
 * @param {RequestInit} [options]
 * @returns {Promise<Response | null>} Null if a later request has overtaken it, or the server is gone.
 */
export async function refresh(address, ids, options) {
  const turn = ++latest;
  awaited += 1;
  const loaded = await load(address, options);
  awaited -= 1;
  // A redirect says that something was written, which the caller must hear of.
  if (loaded?.response.redirected) return loaded.response;
  if (!loaded || turn !== latest) return null;
  report("");
  for (const id of ids) {
    const shown = document.getElementById(id);
    const fresh = loaded.page.getElementById(id);
    if (shown && fresh) morph(shown, fresh);
    else if (id === ids[0]) shown?.replaceChildren(...loaded.page.querySelectorAll("main .error"));
  }
  document.getElementById("main")?.setAttribute("data-live", loaded.page.getElementById("main")?.dataset.live ?? "");
  return loaded.response;
}

/**
 * @param {HTMLElement} main
 * @param {string} address
 * @returns {Promise<void>}
 */
async function update(main, address) {
  const turn = latest;
  const loaded = await load(address);
  if (!loaded || turn !== latest) return;
  const fresh = loaded.page.getElementById("main");
  if (!fresh || !loaded.response.ok) {
    return report(`Updates have stopped: ${fresh?.querySelector(".error strong")?.textContent ?? "the server failed."}`);
  }
  report(fresh.dataset.live ? "" : "Updates have stopped: the rest of this conversation is on the next page.");
  // What a write has said stays until the page is left.
  fresh.querySelector("#notice")?.replaceWith(document.getElementById("notice")?.cloneNode(true) ?? "");
  holdingStill(() => morph(main, fresh));
}

/** @returns {void} */
export function keepCurrent() {
  setTimeout(async () => {
    const main = document.getElementById("main");
    if (main?.dataset.live && !document.hidden && awaited === 0) await update(main, main.dataset.live);
    keepCurrent();
  }, POLL_MS);
}
