// Keeps the page up to date, sends its forms and opens its drawer.
// The only markup that it parses is the server's own, from the same templates as the page.
const page = (() => {
  "use strict";

  const $ = (selector, within = document) => within.querySelector(selector);
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const [drawer, toast, offline] = ["#drawer", ".toast", ".offline"].map((s) => $(s));
  const unreachable = "The server cannot be reached. Try again in a moment.";

  function parse(html) {
    const holder = document.createElement("template");
    holder.innerHTML = html;
    return holder.content;
  }

  const isPage = (res) => res.headers.get("Content-Type")?.startsWith("text/html");

  // ask returns the server's answer, which may be a form that it refuses, or throws its words for what went wrong.
  async function ask(url, options) {
    const res = await fetch(url, { ...options, headers: { "Foray-Script": "1" } }).catch(() => {
      throw new Error(unreachable);
    });
    if (res.ok || (res.status === 400 && isPage(res))) return res;
    const plain = res.headers.get("Content-Type")?.startsWith("text/plain");
    throw Object.assign(new Error(plain ? await res.text() : unreachable), { status: res.status, taken: res.headers.get("Foray-Taken") });
  }

  const clock = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
  const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
  function localize(within) {
    for (const time of all("time", within)) time.textContent = (time.matches(".day") ? calendar : clock).format(new Date(time.dateTime));
  }

  // A confirmation goes by itself; a fault stays until it is dismissed.
  let fading = setTimeout(() => (toast.hidden = true), 6000);
  function complain(text) {
    clearTimeout(fading);
    $("p", toast).textContent = text;
    toast.hidden = false;
  }
  const address = new URL(location);
  const answers = () => all(".wait button, .together button");

  // A click is aimed before it lands. So a button that has just appeared or moved takes none for a moment.
  const holds = new WeakMap();
  function hold(button) {
    clearTimeout(holds.get(button));
    button.disabled = true;
    holds.set(button, setTimeout(() => (button.disabled = false), 900));
  }
  const spot = (button) => `${Math.round(button.getBoundingClientRect().x)} ${Math.round(button.getBoundingClientRect().y)}`;

  if (address.searchParams.has("done")) {
    address.searchParams.delete("done");
    history.replaceState(null, "", address);
  }

  // A part is replaced only if the server's version differs from its last, and
  // what is marked data-keep lives on, with whatever was typed into it.
  const served = new Map(all("[data-part]").map((part) => [part.id, part.outerHTML]));
  function replaceParts(within) {
    const spots = new Map(answers().map((button) => [button, spot(button)]));
    for (const part of all("[data-part]", within)) {
      const old = document.getElementById(part.id);
      if (!old || served.get(part.id) === part.outerHTML) continue;
      served.set(part.id, part.outerHTML);
      const focused = old.contains(document.activeElement) && document.activeElement;
      replace(old, part);
      // Buttons that look alike may answer different things, so their forms must be equal too.
      const same = (e) => e.isEqualNode(focused) && (!e.form || e.form.isEqualNode(focused.form));
      if (focused) (focused.isConnected ? focused : all(focused.localName, part).find(same))?.focus({ preventScroll: true });
    }
    answers().filter((button) => spots.get(button) !== spot(button)).forEach(hold);
  }

  // An element that is moved forgets how far it was scrolled.
  function replace(old, fresh) {
    const scrolled = all("[data-keep] :is(pre, .message)", old).map((box) => [box, box.scrollTop]);
    localize(fresh);
    for (const kept of all("[data-keep]", fresh)) kept.replaceWith(document.getElementById(kept.id) ?? kept.cloneNode(true));
    old.replaceWith(fresh);
    for (const [box, top] of scrolled) box.scrollTop = top;
  }
  localize(document);
  answers().forEach(hold);
  for (const zone of all(".dated [name=zone]")) zone.value = clock.resolvedOptions().timeZone;

  // The drawer has an entry in the history, so that Back closes it.
  let opening = 0;
  const detailAt = async (href) => $("#detail", parse(await (await ask(href)).text()));
  async function openDrawer(href, field) {
    const turn = ++opening;
    try {
      const detail = await detailAt(href);
      if (turn !== opening) return;
      const from = drawer.open ? history.state?.drawer : null;
      if (from !== href && history.state?.drawer !== href) history.pushState({ drawer: href, depth: (from ? history.state.depth : 0) + 1 }, "");
      localize(detail);
      $(".panel-body", drawer).replaceChildren(detail);
      if (!drawer.open) drawer.showModal();
      drawer.scrollTop = 0;
      const selector = field ? `[id$="${field}"]` : href.match(/#.+/)?.[0];
      const part = selector && $(selector, detail)?.closest("details");
      if (!part) return;
      part.open = true;
      part.firstChild.focus({ preventScroll: true });
      part.scrollIntoView({ block: "center" });
    } catch (fault) {
      complain(fault.message);
    }
  }
  function followHistory() {
    if (history.state?.drawer) openDrawer(history.state.drawer);
    else if (drawer.open) drawer.close();
  }
  addEventListener("popstate", followHistory);
  drawer.addEventListener("close", () => !drawer.open && history.state?.drawer && history.go(-history.state.depth));
  followHistory();

  let renewals = 0;
  // renewDrawer draws the open cell again, if it is in one of some rows or the run has ended.
  async function renewDrawer(rows, ended) {
    const [old, turn] = [$("#detail", drawer), opening];
    if (!drawer.open || !old.dataset.number || !(ended || rows.some((row) => $(`#c${old.dataset.number}`, row)))) return;
    const renewal = ++renewals;
    const fresh = await detailAt(history.state?.drawer).catch(() => null);
    if (!fresh || turn !== opening || renewal !== renewals) return;
    const focused = document.activeElement;
    replace($("#detail", drawer), fresh);
    if (focused.isConnected) focused.focus({ preventScroll: true });
  }

  // A tab keeps the matrix's filter and order when the page is loaded again, as it is after every button.
  const matrix = $(".matrix");
  if (matrix) {
    const [key, search, status] = [`matrix ${location.pathname}`, $("input", matrix), $("select", matrix)];
    const view = recall(key) ?? {};
    const head = all("thead th", matrix).find((th) => th.textContent === view.column);
    for (let i = 0; i < 2 && head && head.ariaSort !== view.order; i++) $("button", head).click();
    search.value = view.words ?? "";
    status.value = [...status.options].some((option) => option.value === view.status) ? view.status : "";
    if (search.value || status.value) search.dispatchEvent(new Event("input"));
    addEventListener("pagehide", () => {
      const sorted = $("[aria-sort]", matrix);
      remember(key, { words: search.value, status: status.value, column: sorted?.textContent, order: sorted?.ariaSort });
    });
  }

  // A browser may refuse to store anything, or that much. The page then works without.
  function remember(key, value) {
    try {
      sessionStorage.setItem(key, JSON.stringify(value));
    } catch {}
  }
  function recall(key) {
    try {
      return JSON.parse(sessionStorage.getItem(key));
    } catch {
      return null;
    }
  }

  // A run's stream goes on from the id of its last event, whichever server answers.
  // A hidden tab lets go of it, since a browser has only six connections to a server.
  const live = $("[data-from]");
  let from = live?.dataset.from, source, retry, failures = 0;
  function listen() {
    source?.close();
    clearTimeout(retry);
    if (!from || document.hidden) return;
    source = new EventSource(`${live.dataset.stream}?from=${from}`);
    source.onmessage = (event) => {
      const update = JSON.parse(event.data);
      from = update.end || update.reload ? "" : event.lastEventId;
      failures = 0;
      offline.hidden = true;
      if (!from) source.close();
      if (update.reload) return location.reload();
      if (update.parts) replaceParts(parse(update.parts));
      const rows = all("tr", parse(update.rows ?? ""));
      renewDrawer(rows, update.end);
      if (rows.length) matrix.dispatchEvent(new CustomEvent("rows", { detail: rows }));
    };
    source.onerror = () => {
      source.close();
      offline.hidden = failures === 0;
      retry = setTimeout(listen, Math.min(5000, 250 * 2 ** failures++));
    };
  }
  document.addEventListener("visibilitychange", listen);
  listen();

  // Lists ask again every few seconds. A part may name an address that serves it alone.
  let refreshing = setTimeout(refresh, 4000);
  async function refresh() {
    const part = $("[data-refresh]");
    if (!part) return;
    if (!document.hidden) {
      try {
        replaceParts(parse(await (await ask(part.dataset.refresh || location.href)).text()));
        offline.hidden = true;
      } catch (fault) {
        if (fault.status === 401 || fault.status === 404) location.reload();
        offline.hidden = false;
      }
    }
    clearTimeout(refreshing);
    refreshing = setTimeout(refresh, 4000);
  }

  document.addEventListener("click", (event) => {
    const on = (selector) => event.target.closest(selector);
    for (const menu of all(".menu[open]")) if (!menu.contains(event.target) || on("a")) menu.open = false;
    if (event.detail > 1 && on(".wait button, .together button, #start")) {
      // The first click of the two may have put another button under the pointer.
      event.preventDefault();
    } else if (on("a[data-panel]") && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
      event.preventDefault();
      openDrawer(on("a").getAttribute("href"), on("a").dataset.field);
    } else if (on("[data-open]")) {
      document.getElementById(on("[data-open]").dataset.open).showModal();
    } else if (on("dialog .close") || event.target === drawer) {
      on("dialog").close();
    } else if (on(".toast button")) {
      toast.hidden = true;
    }
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") all(".menu[open]").forEach((menu) => (menu.open = false));
  });
  document.addEventListener("toggle", ({ target }) => target.matches(".pin[open]") && $("[name=value]", target).focus(), true);
  document.addEventListener("change", (event) => event.target.matches("[data-submit]") && event.target.form.requestSubmit());

  document.addEventListener("input", ({ target }) => {
    if (!target.matches("#top-up [name=cost]")) return;
    const [cap, more] = [$("#run-caps").dataset.cap / 1e6, Number(target.value.replace("$", ""))];
    const dollars = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD", maximumFractionDigits: 6 });
    target.nextElementSibling.value = more > 0 ? `The cap becomes ${dollars.format(cap + more)}` : "";
  });

  // The offer to replace a study holds only for the name that was found taken.
  function offerToReplace(form, name) {
    const button = $("[name=replace]", form);
    if (button) Object.assign(button, { hidden: !name, value: name ?? "" });
  }
  document.addEventListener("input", ({ target }) => {
    if (!target.matches("[name=saved]")) return;
    offerToReplace(target.form, null);
    $(".problem", target.form)?.remove();
  });

  // A form that is refused stays as it was typed, with the reason beside it.
  document.addEventListener("submit", async (event) => {
    const { target: form, submitter } = event;
    if (form.method !== "post" || form.matches("[data-plain]") || submitter?.matches("[data-plain]")) return;
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    try {
      const fields = new FormData(form, submitter);
      const body = form.enctype === "multipart/form-data" ? fields : new URLSearchParams(fields);
      const res = await ask(submitter?.getAttribute("formaction") ?? form.action, { method: "POST", body });
      if (!isPage(res)) return location[drawer.open ? "replace" : "assign"](res.headers.get("Location"));
      const detail = new DOMParser().parseFromString(await res.text(), "text/html");
      form.ariaBusy = null;
      form.dispatchEvent(new CustomEvent("answered", { bubbles: true, detail }));
    } catch (fault) {
      form.ariaBusy = null;
      if (fault.status === 409) refresh();
      if (!form.closest("dialog")) return complain(fault.message);
      offerToReplace(form, fault.taken);
      $(".problem", form)?.remove();
      $(".actions", form).before(Object.assign(document.createElement("p"), { className: "problem", role: "alert", textContent: fault.message }));
    }
  });
  addEventListener("pageshow", () => all("form").forEach((form) => (form.ariaBusy = null)));

  return { $, all, ask, parse, clock, remember, recall };
})();
