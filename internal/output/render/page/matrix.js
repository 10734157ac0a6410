// Adds sorting, filtering and a side panel to a matrix that reads well without them.
// Text only ever moves as text nodes or cloned elements, never as markup.
(() => {
  "use strict";

  // Folded lists are printed whole.
  let unfolded = [];
  addEventListener("beforeprint", () => {
    unfolded = [...document.querySelectorAll("details.fold:not([open])")];
    unfolded.forEach((d) => (d.open = true));
  });
  addEventListener("afterprint", () => unfolded.forEach((d) => (d.open = false)));

  // Marks the answer in each quote that has it word for word. A very short one would match by chance.
  function highlight(finding) {
    const answer = finding.querySelector(".answer, .claim > span")?.textContent ?? "";
    for (const quote of finding.querySelectorAll("blockquote")) {
      const text = quote.textContent;
      const at = text.replaceAll("\n", " ").indexOf(answer);
      if (at < 0 || answer.length < 5 || answer.length === text.length) continue;
      const mark = document.createElement("mark");
      mark.textContent = text.slice(at, at + answer.length);
      quote.replaceChildren(text.slice(0, at), mark, text.slice(at + answer.length));
    }
  }
  document.querySelectorAll(".finding, .change > div, .statement").forEach(highlight);

  const root = document.querySelector(".matrix");
  if (!root) return;

  // Rows are shown a page at a time, which keeps layout quick for any number of subjects.
  const pageSize = 100;
  const [search, status, count, body, scroll, more, noMatch, dialog] =
    ["input", "select", "output", "tbody", ".scroll", ".show-more", ".no-match", "dialog"].map((s) => root.querySelector(s));
  const heads = [...root.querySelectorAll("thead th")];
  const original = [...body.rows];
  const collator = new Intl.Collator(document.documentElement.lang, { numeric: true, sensitivity: "base" });
  let limit = pageSize;

  const value = (cell) => cell.querySelector(":scope > .value, .cell > .value")?.textContent ?? "";
  const plain = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

  function element(name, className, ...children) {
    const e = document.createElement(name);
    e.className = className;
    e.append(...children);
    return e;
  }

  const rowTexts = new WeakMap();
  function rowText(row) {
    if (!rowTexts.has(row)) rowTexts.set(row, plain([...row.cells].map(value).join("\n")));
    return rowTexts.get(row);
  }

  function filter() {
    const words = plain(search.value).split(/\s+/).filter(Boolean);
    const tagged = status.value && `[data-tags~="${CSS.escape(status.value)}"]`;
    let matches = 0;
    for (const row of [...body.rows]) {
      const match = words.every((w) => rowText(row).includes(w)) && (!tagged || [...row.cells].some((c) => c.matches(tagged)));
      if (match) matches++;
      row.hidden = !match;
      row.classList.toggle("later", match && matches > limit);
    }
    more.hidden = matches <= limit;
    noMatch.hidden = matches > 0;
    count.textContent = count.dataset.format.replace("%[1]s", matches).replace("%[2]s", original.length);
  }

  function restart() {
    limit = pageSize;
    filter();
    scroll.scrollTop = 0;
  }

  // Typed values come first, then text, then cells with no answer, in either direction.
  function sortKey(cell) {
    if (cell.dataset.number) return { rank: 0, key: Number(cell.dataset.number) };
    if (cell.dataset.key) return { rank: 1, key: cell.dataset.key };
    return { rank: value(cell) ? 2 : 3, key: value(cell) };
  }

  // A header cycles through ascending, descending and the study's own order.
  function sort(head) {
    const order = { null: "ascending", ascending: "descending" }[head.getAttribute("aria-sort")];
    heads.forEach((h) => h.removeAttribute("aria-sort"));
    if (order) head.setAttribute("aria-sort", order);
    arrange();
    restart();
  }

  function arrange() {
    const head = heads.find((h) => h.hasAttribute("aria-sort"));
    let rows = original;
    if (head) {
      const sign = head.getAttribute("aria-sort") === "ascending" ? 1 : -1;
      rows = original
        .map((row) => ({ row, ...sortKey(row.cells[head.cellIndex]) }))
        .sort((a, b) => a.rank - b.rank || sign * (a.rank === 0 ? a.key - b.key : collator.compare(a.key, b.key)))
        .map((entry) => entry.row);
    }
    const now = [...body.rows];
    if (rows.every((row, i) => row === now[i])) return;
    const focused = body.contains(document.activeElement) && document.activeElement;
    body.replaceChildren(...rows);
    if (focused) focused.focus({ preventScroll: true });
  }

  // target is the cell, or the quotes of one of its parts.
  function open(cell, target) {
    const aspect = element("span", "", heads[cell.cellIndex].textContent);
    dialog.querySelector("h3").replaceChildren(value(cell.parentNode.cells[0]), " ", aspect);
    const tags = [...cell.querySelectorAll(".cell .tag")].map((tag) => {
      const help = root.querySelector(`[data-help="${CSS.escape(tag.classList[1])}"]`);
      return element("p", "why", tag.cloneNode(true), help?.textContent ?? "");
    });
    const evidence = [...cell.querySelectorAll(":scope > details > :not(summary)")].map((e) => e.cloneNode(true));
    dialog.querySelector(".panel-body").replaceChildren(element("p", "answer", value(cell)), ...tags, ...evidence);
    highlight(dialog);
    dialog.showModal();
    dialog.scrollTop = 0;
    const part = dialog.querySelector(`#${target.id}`)?.parentNode;
    dialog.querySelectorAll(".panel-body [id]").forEach((copy) => copy.removeAttribute("id"));
    if (!part) return;
    part.open = true;
    part.firstChild.focus({ preventScroll: true });
    part.scrollIntoView({ block: "center" });
  }

  for (const head of heads) {
    const button = element("button", "", head.firstChild);
    button.type = "button";
    button.addEventListener("click", () => sort(head));
    head.append(button);
  }
  search.addEventListener("input", restart);
  status.addEventListener("change", restart);
  more.addEventListener("click", () => {
    const next = body.querySelector("tr.later .cell");
    limit += 2 * pageSize;
    filter();
    next.focus({ preventScroll: true });
  });
  dialog.addEventListener("click", (event) => {
    if (event.target === dialog || event.target.matches(".close")) dialog.close();
  });
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[data-cell]");
    const target = link ? document.getElementById(link.hash.slice(1)) : event.target.closest("summary")?.closest("td");
    const cell = target?.closest("td");
    if (!cell || !body.contains(cell)) return;
    event.preventDefault();
    const own = cell.querySelector("a.cell");
    if (own) own.click();
    else open(cell, target);
  });

  // The web page brings rows as they fill. Cells change in place, so the focus stays.
  root.addEventListener("rows", (event) => {
    for (const row of event.detail) {
      const cells = [...row.cells].slice(1);
      const shown = document.getElementById(cells[0].id)?.parentNode;
      if (!shown) continue;
      shown.cells[0].replaceChildren(...row.cells[0].childNodes);
      for (const cell of cells) {
        const old = document.getElementById(cell.id);
        if (old.innerHTML === cell.innerHTML) continue;
        cell.className = "fresh";
        const focused = old.contains(document.activeElement);
        old.replaceWith(cell);
        if (focused) cell.firstChild.focus({ preventScroll: true });
      }
      rowTexts.delete(shown);
    }
    const sorted = root.querySelector("[aria-sort]");
    if (sorted) arrange();
    if (sorted || search.value || status.value) filter();
  });

  // Arrow keys move between cells, so that the keyboard need not tab through whole rows.
  body.addEventListener("keydown", (event) => {
    const cell = event.target.closest("td");
    if (!cell || !event.key.startsWith("Arrow") || event.altKey || event.metaKey) return;
    const rows = [...body.querySelectorAll("tr:not([hidden], .later)")];
    const row = rows[rows.indexOf(cell.parentNode) + ({ ArrowUp: -1, ArrowDown: 1 }[event.key] ?? 0)];
    const next = row?.cells[cell.cellIndex + ({ ArrowLeft: -1, ArrowRight: 1 }[event.key] ?? 0)]?.querySelector(".cell");
    if (!next) return;
    event.preventDefault();
    next.focus();
  });

  filter();
  root.classList.add("ready");
})();
