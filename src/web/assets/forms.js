// Applies filters as they change, and keeps the preview of a write equal to its form.

import { isFirstShowing, refresh } from "./live.js";

/** The pause in typing after which a preview is made. */
const PAUSE_MS = 250;

/**
 * @param {HTMLFormElement} form
 * @returns {URLSearchParams}
 */
function fieldsOf(form) {
  return new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
}

/**
 * A named period and the two dates exclude each other.
 * @param {HTMLFormElement} form
 * @param {EventTarget | null} changed
 * @returns {void}
 */
function settlePeriod(form, changed) {
  const period = form.querySelector("select[name=period]");
  if (!(period instanceof HTMLSelectElement)) return;
  for (const date of form.querySelectorAll("input[name=since], input[name=until]")) {
    if (changed === date) period.value = "";
    else if (changed === period && date instanceof HTMLInputElement) date.value = "";
  }
}

/**
 * @param {HTMLFormElement} form
 * @param {boolean} isTyping
 * @returns {void}
 */
function applyFilters(form, isTyping) {
  const query = new URLSearchParams([...fieldsOf(form)].filter(([, value]) => value));
  history.replaceState(null, "", `?${query}`);
  if (isTyping) query.set("typing", "1");
  void refresh(`?${query}`, ["results", "notes", "switcher"]);
}

/**
 * @param {HTMLFormElement} form
 * @returns {void}
 */
function followFilters(form) {
  for (const kind of ["input", "change"]) {
    form.addEventListener(kind, ({ target }) => {
      if (target instanceof HTMLSelectElement !== (kind === "change")) return;
      // A year that is half typed is a date already.
      if (target instanceof HTMLInputElement && target.type === "date" && target.value.startsWith("0")) return;
      settlePeriod(form, target);
      applyFilters(form, target instanceof Element && target.id === "query");
    });
  }
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    applyFilters(form, false);
  });
}

/**
 * @param {HTMLFormElement} form
 * @returns {void}
 */
function followEdits(form) {
  let timer = 0;
  let edits = 0;
  let isSent = false;
  const preview = async () => {
    clearTimeout(timer);
    const turn = edits;
    const isShown = await refresh(form.action, ["preview"], { method: "POST", body: fieldsOf(form) });
    if (isShown && turn === edits) form.removeAttribute("aria-busy");
  };
  form.addEventListener("input", () => {
    edits += 1;
    form.setAttribute("aria-busy", "true");
    clearTimeout(timer);
    timer = setTimeout(preview, PAUSE_MS);
  });
  // The page is left only once the write is made, so whatever goes wrong, what was typed is still there.
  const confirm = async (/** @type {string} */ id) => {
    const body = fieldsOf(form);
    body.set("confirm", id);
    isSent = true;
    const response = await refresh(form.action, ["preview", "notice"], { method: "POST", body });
    isSent = response?.redirected ?? false;
    if (response?.redirected) location.assign(response.url);
    else document.querySelector("main .error")?.scrollIntoView({ block: "center" });
  };
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const button = event.submitter;
    if (isSent) return;
    // Only the preview that the user can see may be confirmed.
    if (!(button instanceof HTMLButtonElement && button.id === "confirm")) void preview();
    else if (form.hasAttribute("aria-busy")) void preview().then(askToConfirmAgain);
    else void confirm(button.value);
  });
  // After Back, the browser fills the form in again, and the page has the first preview.
  addEventListener("pageshow", () => {
    isSent = false;
    if (!isFirstShowing()) void preview();
  });
  document.querySelector("form[action^=dismiss]")?.addEventListener("submit", () => (isSent = true));
  addEventListener("beforeunload", (event) => {
    if (edits > 0 && !isSent) event.preventDefault();
  });
  // A link in the conversation must not cost what was typed beside it.
  document.addEventListener("click", async (event) => {
    const link = event.target instanceof Element && event.target.closest("#conversation a");
    if (!(link instanceof HTMLAnchorElement)) return;
    if (!link.closest(".paging")) return link.setAttribute("target", "_blank");
    event.preventDefault();
    if (await refresh(link.href, ["conversation"])) document.querySelector(".alongside")?.scrollTo(0, 0);
    if (form.hasAttribute("aria-busy")) void preview();
  });
}

/** @returns {void} */
function askToConfirmAgain() {
  const note = Object.assign(document.createElement("p"), { className: "warn", role: "alert" });
  note.textContent = "Nothing was written yet, as the preview has just changed. Check it, and confirm again.";
  document.getElementById("confirm")?.before(note);
}

/** @returns {void} */
export function followForms() {
  const [filters, editing] = ["filters", "editing"].map((id) => document.getElementById(id));
  if (filters instanceof HTMLFormElement) followFilters(filters);
  if (editing instanceof HTMLFormElement) followEdits(editing);
}
