// Keeps a page current. Every page also works without this, by reloading.
"use strict";

let main = document.querySelector("main");
let shownAt = Date.now();

// swap puts a fresh copy of the page in place, and keeps the focus, the ticked
// boxes, what was typed and how far things were scrolled.
async function swap() {
  const response = await fetch(location.href);
  if (response.redirected) {
    location.assign(response.url);
    return;
  }
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const old = main;
  const focused = document.activeElement?.id;
  const kept = [...old.querySelectorAll("[id]")].map((e) => [e.id, e.scrollLeft, e.scrollTop, e.value, e.checked]);
  main = page.querySelector("main");
  old.replaceWith(main);
  document.title = page.title;
  for (const [id, left, top, value, checked] of kept) {
    const element = document.getElementById(id);
    element?.scrollTo(left, top);
    if (element instanceof HTMLInputElement) {
      Object.assign(element, { value, checked });
    }
  }
  document.getElementById(focused)?.focus({ preventScroll: true });
  shownAt = Date.now();
}

async function tick() {
  const { revision, refresh } = main.dataset;
  const response = await fetch("/api/v1/project?known=" + revision);
  const changed = !response.ok || (await response.json()).revision !== revision;
  const isOld = refresh > 0 && Date.now() - shownAt >= 1000 * refresh - 500;
  const isSelecting = !getSelection().isCollapsed;
  if (changed || (isOld && !isSelecting)) {
    await swap();
  }
}

async function follow() {
  const offline = document.getElementById("offline");
  while (main.dataset.revision) {
    await new Promise((resolve) => setTimeout(resolve, 1000));
    if (!document.hidden) {
      offline.hidden = await tick().then(() => true, () => false);
    }
  }
}

follow();
