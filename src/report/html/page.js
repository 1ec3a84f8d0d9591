"use strict";

function setUpCopying() {
  for (const button of document.querySelectorAll(".copyable button")) {
    button.hidden = !navigator.clipboard;
    button.addEventListener("click", async () => {
      const block = button.previousElementSibling;
      getSelection().selectAllChildren(block);
      await navigator.clipboard.writeText(block.textContent);
      button.textContent = "Copied";
    });
  }
}

// A row shows if it holds every word of the search and runs on the chosen engine, if there is one.
function setUpNodeSearch() {
  const search = document.getElementById("search");
  const more = document.getElementById("more");
  const engineButtons = document.querySelectorAll(".filters button");
  const rows = Array.from(document.querySelectorAll("#nodes tbody tr"), (element) => {
    const tensors = Array.from(element.querySelectorAll("[title]"), (output) => output.title);
    const text = [element.textContent, element.dataset.engine, ...tensors].join(" ");
    return { element, text: text.toLowerCase() };
  });
  const firstRows = Number(more.dataset.rows);
  let engine = null;
  let shown = 0;

  function filter(limit) {
    const words = search.value.toLowerCase().split(/\s+/);
    let found = 0;
    for (const { element, text } of rows) {
      const matches =
        (!engine || element.dataset.engine === engine) && words.every((w) => text.includes(w));
      if (matches) found += 1;
      const hidden = !matches || found > limit;
      if (element.hidden !== hidden) element.hidden = hidden;
    }
    shown = Math.min(found, limit);
    more.hidden = shown === found;
    const [first, some, all] = [shown, found, rows.length].map((n) => n.toLocaleString("en"));
    document.getElementById("matches").textContent =
      `${some} of ${all} nodes` + (more.hidden ? "" : `; the first ${first} are shown`);
  }

  search.addEventListener("input", () => filter(firstRows));
  more.addEventListener("click", () => filter(4 * shown));
  for (const button of engineButtons) {
    button.addEventListener("click", () => {
      engine = engine === button.dataset.engine ? null : button.dataset.engine;
      for (const each of engineButtons) {
        each.setAttribute("aria-pressed", each.dataset.engine === engine);
      }
      filter(firstRows);
    });
  }
  filter(firstRows);
}

setUpCopying();
setUpNodeSearch();
