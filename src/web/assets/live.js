// Keeps a page current, searches as the user types, and adds the keys. Every page also works without it.

const POLL_MS = 2000;
let latest = 0;

/**
 * Replaces the part of the page at `selector` by that of `address`, unless a later request has begun.
 * @param {string} address
 * @param {string} selector
 * @returns {Promise<void>}
 */
async function refresh(address, selector) {
  const turn = ++latest;
  const html = await fetch(address).then((response) => response.text(), () => null);
  document.getElementById("status")?.replaceChildren(html === null ? "brain serve has stopped" : "");
  if (html === null || turn !== latest) return;
  const page = new DOMParser().parseFromString(html, "text/html");
  const fresh = page.querySelector(selector) ?? page.querySelector("main");
  const shown = document.querySelector(selector);
  if (fresh && shown && fresh.innerHTML !== shown.innerHTML) shown.replaceChildren(...fresh.childNodes);
}

/** @returns {Promise<void>} */
async function poll() {
  const selector = document.getElementById("results") ? "#results" : "main";
  if (!document.hidden && !getSelection()?.toString()) await refresh(location.href, selector);
  setTimeout(poll, POLL_MS);
}

/**
 * @param {HTMLFormElement} form
 * @returns {void}
 */
function follow(form) {
  const filled = [...new FormData(form)].filter(([, value]) => value).map(([name, value]) => [name, String(value)]);
  history.replaceState(null, "", `?${new URLSearchParams(filled)}`);
  void refresh(location.href, "#results");
}

/**
 * @param {KeyboardEvent} event
 * @returns {void}
 */
function onKey(event) {
  const query = document.getElementById("query");
  const isTyping = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
  if (event.key === "/" && !isTyping && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    if (query) query.focus();
    else location.assign("search");
  }
  const stops = [query, ...document.querySelectorAll("a.hit")];
  const at = stops.indexOf(document.activeElement);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const next = step && at >= 0 ? stops[at + step] : null;
  if (next instanceof HTMLElement) {
    event.preventDefault();
    next.focus();
  }
}

document.addEventListener("keydown", onKey);
for (const form of document.forms) form.addEventListener("input", () => follow(form));
if (document.querySelector("main[data-live]")) setTimeout(poll, POLL_MS);
