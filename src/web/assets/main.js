// Every page works without a script. These keep it current, answer as the user types, and add the keys.

import { followForms } from "./forms.js";
import { onKey } from "./keys.js";
import { isFirstShowing, keepCurrent } from "./live.js";

/**
 * Scrolls to the first marked words at or after the place that the address names.
 * @returns {void}
 */
function showMarkedWords() {
  const place = document.getElementById(decodeURIComponent(location.hash.slice(1))) ?? document.body;
  const marks = [...document.querySelectorAll("main mark")].filter((mark) => !mark.closest("a.hit"));
  const next = marks.find((mark) => place.compareDocumentPosition(mark) & Node.DOCUMENT_POSITION_FOLLOWING);
  (next ?? marks.at(-1))?.scrollIntoView({ block: "center" });
}

/** @returns {void} */
function goToStart() {
  // The browser puts a page that the user comes back to where they left it.
  if (!isFirstShowing()) return;
  if (location.hash === "") document.querySelector("[data-opens-here]")?.scrollIntoView();
  showMarkedWords();
}

document.documentElement.classList.add("has-script");
document.addEventListener("keydown", onKey);
followForms();
keepCurrent();
// The browser's own jump to the anchor comes first.
addEventListener("load", () => requestAnimationFrame(goToStart));
