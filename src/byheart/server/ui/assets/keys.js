// Keyboard shortcuts, unsaved drafts and copy buttons. Every page works without this file.
"use strict";

const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// Reads a key, or writes it if a value is given, or removes it if that value is null.
// Storage can be switched off or full, which must not stop a form from being sent.
function stored(kind, key, value) {
  try {
    if (value === undefined) return JSON.parse(window[kind].getItem(key));
    if (value === null) window[kind].removeItem(key);
    else window[kind].setItem(key, JSON.stringify(value));
  } catch {}
  return null;
}

function focusRow(row) {
  row?.focus({ preventScroll: true });
  row?.scrollIntoView({ block: "nearest" });
}

// Whether all of a row can be seen, or of a tall one enough to fill half the window.
function isOnScreen(row) {
  const { top, bottom, height } = row.getBoundingClientRect();
  const bar = one(".side nav").getBoundingClientRect();
  const floor = bar.top > innerHeight / 2 ? bar.top : innerHeight;
  return Math.min(bottom, floor) - Math.max(top, 0) >= Math.min(height, innerHeight / 2) - 1;
}

// Moves the focus from a row that has been scrolled away to one that is in view.
function refocus(row) {
  const inView = all("[data-row]").find(isOnScreen);
  if (inView) inView.focus({ preventScroll: true });
  else focusRow(row);
}

// Focuses the row that ?at= names, so that a decision keeps the reader's place in a list.
function restorePlace() {
  const address = new URL(location);
  const rows = all("[data-row]");
  const at = Number(address.searchParams.get("at"));
  const row = rows[Math.min(at, rows.length) - 1];
  const notice = one(".notice");
  if (row && notice) row.before(notice);
  if (row) focusRow(row);
  else one("article[data-row]")?.focus({ preventScroll: true });
  notice?.scrollIntoView({ block: "nearest" });
  // The token has become a cookie, and must not be copied or bookmarked with the address.
  for (const name of ["token", "at"]) address.searchParams.delete(name);
  history.replaceState(null, "", address);
}

// Returns the control that a key presses: the focused row's, or else the page's.
function targetOf(key) {
  const selector = `[data-key="${CSS.escape(key)}"]`;
  const row = document.activeElement.closest("[data-row]");
  return (
    (row && one(selector, row)) ??
    all(selector).find((element) => !element.closest("[data-row]")) ??
    (key === "/" ? one("[data-go=s]") : null)
  );
}

function listenForKeys() {
  const shortcutsBox = one("#single-keys");
  if (!shortcutsBox) return;
  shortcutsBox.checked = !stored("localStorage", "no-single-keys");
  shortcutsBox.onchange = () => stored("localStorage", "no-single-keys", !shortcutsBox.checked);
  let afterG = false;

  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (key === "Enter" && (event.ctrlKey || event.metaKey) && target.form) {
      event.preventDefault();
      return target.form.requestSubmit();
    }
    if (target.matches("input:not([data-row] [type=checkbox]), textarea, select")) return key === "Escape" && target.blur();
    const hasModifier = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
    if (hasModifier || !shortcutsBox.checked || one("dialog[open]")) return;

    const wasAfterG = afterG;
    afterG = key === "g";
    const rows = all("[data-row]");
    const at = rows.indexOf(document.activeElement.closest("[data-row]"));
    if (wasAfterG) {
      one(`[data-go="${CSS.escape(key)}"]`)?.click();
    } else if (key === "j" || key === "k") {
      if (rows[at] && !isOnScreen(rows[at])) refocus(rows[at]);
      else focusRow(rows[Math.max(at + (key === "j" ? 1 : -1), 0)]);
    } else if (!event.repeat) {
      // A key that is held down must not confirm a whole inbox.
      const control = targetOf(key === "Enter" && target.matches("[data-row], [data-row] input") ? "o" : key);
      if (!control) return;
      event.preventDefault();
      const row = control.closest("[data-row]");
      if (row && !isOnScreen(row)) refocus(row); // Nothing is decided unseen.
      else if (control.matches("input:not([type=checkbox])")) control.select();
      else control.click();
    }
  });
}

// Returns where a form's draft is kept. New items of different kinds or presets each have their own.
function draftKey(form) {
  const { pathname, search } = new URL(form.getAttribute("action"), location);
  return `draft:${pathname}${pathname.endsWith("/new") ? search : ""}`;
}

// Has a new item's address name the kind that was chosen, so that its draft is one of that kind.
function followKind(form) {
  const address = new URL(form.getAttribute("action"), location);
  if (!address.pathname.endsWith("/new")) return;
  stored("sessionStorage", draftKey(form), null);
  address.searchParams.set("kind", form.elements.kind.value);
  form.setAttribute("action", address);
  history.replaceState(null, "", address);
}

// Keeps what is typed in a form across reloads.
// A draft keeps the version that it began from, so it too is checked against later edits.
function keepDraft(form) {
  const unkept = ["csrf", "back", "propose", "suggestion"];
  const controls = [...form.elements].filter((c) => c.name && !unkept.includes(c.name));
  const property = (control) => (control.type === "checkbox" ? "checked" : "value");
  const save = () =>
    stored("sessionStorage", draftKey(form), Object.fromEntries(controls.map((c) => [c.name, c[property(c)]])));
  const draft = stored("sessionStorage", draftKey(form));
  let unsaved = form.dataset.draft === "refused";
  if (unsaved) {
    save();
  } else if (draft) {
    for (const control of controls) {
      const typed = draft[control.name] ?? control[property(control)];
      if (typed !== control[property(control)]) control.closest("details")?.setAttribute("open", "");
      control[property(control)] = typed;
    }
    one("[data-restored]", form).hidden = false;
    form.dispatchEvent(new Event("input"));
  }
  form.addEventListener("input", ({ target }) => {
    if (target.name === "kind") followKind(form);
    unsaved = true;
    save();
  });
  form.addEventListener("submit", () => {
    unsaved = false;
    stored("sessionStorage", "sent", draftKey(form));
  });
  for (const control of all("[data-discards]", form)) {
    control.addEventListener("click", () => {
      unsaved = false;
      stored("sessionStorage", draftKey(form), null);
      if (control.matches("button")) location.reload();
    });
  }
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
}

// Asks for the suggested check again whenever the typing pauses.
function suggestWhileTyping(panel) {
  const form = panel.closest("form");
  let timer;
  let latest = 0;
  async function refresh() {
    const number = ++latest;
    if (form.elements.kind.value !== "rule") return;
    const answer = await fetch(panel.dataset.suggests, { method: "POST", body: new FormData(form) }).catch(() => null);
    const html = answer?.ok && (await answer.text());
    if (!answer?.ok || number !== latest) return;
    const taken = one(":checked", panel)?.value;
    panel.innerHTML = html;
    for (const box of all("input", panel)) box.checked = box.value === taken;
  }
  form.addEventListener("input", ({ target }) => {
    if (panel.contains(target) || target.name === "reason") return;
    clearTimeout(timer);
    timer = setTimeout(refresh, 500);
  });
}

// Counts the ticked rules, and lets one button tick them all.
function countTicks(form) {
  const boxes = all("[type=checkbox]", form);
  const tickAll = one("[data-ticks-all]", form);
  if (!tickAll) return;
  const count = () => (one("[data-ticked]", form).textContent = `${all(":checked", form).length} ticked`);
  tickAll.hidden = false;
  tickAll.addEventListener("click", () => {
    for (const box of boxes) box.checked = true;
    count();
  });
  form.addEventListener("change", count);
  addEventListener("pageshow", count);
}

// Forgets the draft of the form that was just sent, if a notice shows that it was saved.
function dropSavedDraft() {
  const sent = stored("sessionStorage", "sent");
  if (sent && one(".notice")) stored("sessionStorage", sent, null);
  stored("sessionStorage", "sent", null);
}

// Ignores a second submit while the first is on its way: its refusal would hide the outcome.
function sendOnce() {
  let sentAt = -Infinity;
  addEventListener("pageshow", () => (sentAt = -Infinity));
  document.addEventListener("submit", (event) => {
    if (event.target.getAttribute("method") !== "post") return;
    if (event.timeStamp - sentAt < 10000) event.preventDefault();
    else sentAt = event.timeStamp;
  });
}

document.addEventListener("click", async ({ target }) => {
  target.closest("[data-closes]")?.parentElement.remove();
  if (target.closest("[data-opens]")) one("#keys").showModal();
  if (target.matches("[data-copies]")) {
    getSelection().selectAllChildren(target.previousElementSibling);
    await navigator.clipboard?.writeText(target.previousElementSibling.textContent);
    target.textContent = navigator.clipboard ? "Copied" : "Selected";
  }
});

restorePlace();
listenForKeys();
dropSavedDraft();
all("[data-suggests]").forEach(suggestWhileTyping);
all(".ticking").forEach(countTicks);
all("form[data-draft]").forEach(keepDraft);
sendOnce();
one("[data-signs-out]")?.addEventListener("submit", () => sessionStorage.clear());
