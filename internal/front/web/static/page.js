// Keeps the page up to date, sends its forms and opens its drawer.
// The only markup that it parses is the server's own, from the same templates as the page.
(() => {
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

  // ask returns the server's answer, or throws its words for what went wrong.
  async function ask(url, options) {
    const res = await fetch(url, { ...options, headers: { "Foray-Script": "1" } }).catch(() => {
      throw new Error(unreachable);
    });
    if (res.ok) return res;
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
  if (address.searchParams.has("done")) {
    address.searchParams.delete("done");
    history.replaceState(null, "", address);
  }

  // A part is replaced only if the server's version differs from its last, and
  // what is marked data-keep lives on, with whatever was typed into it.
  const served = new Map(all("[data-part]").map((part) => [part.id, part.outerHTML]));
  function replaceParts(within) {
    for (const part of all("[data-part]", within)) {
      const old = document.getElementById(part.id);
      if (!old || served.get(part.id) === part.outerHTML) continue;
      served.set(part.id, part.outerHTML);
      const focused = old.contains(document.activeElement) && document.activeElement;
      localize(part);
      for (const fresh of all("[data-keep]", part)) fresh.replaceWith(document.getElementById(fresh.id) ?? fresh.cloneNode(true));
      old.replaceWith(part);
      // Buttons that look alike may answer different things, so their forms must be equal too.
      const same = (e) => e.isEqualNode(focused) && (!e.form || e.form.isEqualNode(focused.form));
      if (focused) (focused.isConnected ? focused : all(focused.localName, part).find(same))?.focus({ preventScroll: true });
    }
  }
  localize(document);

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
      [from, failures, offline.hidden] = [update.end || update.reload ? "" : event.lastEventId, 0, true];
      if (!from) source.close();
      if (update.reload) return location.reload();
      if (update.parts) replaceParts(parse(update.parts));
      if (update.rows) $(".matrix").dispatchEvent(new CustomEvent("rows", { detail: all("tr", parse(update.rows)) }));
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
    setTimeout(refresh, 4000);
  }
  setTimeout(refresh, 4000);

  let opening = 0;
  async function openDrawer(link) {
    const turn = ++opening;
    try {
      const detail = $("#detail", parse(await (await ask(link.getAttribute("href"))).text()));
      if (turn !== opening) return;
      localize(detail);
      $(".panel-body", drawer).replaceChildren(detail);
      if (!drawer.open) drawer.showModal();
      drawer.scrollTop = 0;
      const field = link.dataset.field ? `[id$="${link.dataset.field}"]` : link.getAttribute("href").match(/#.+/)?.[0];
      const part = field && $(field, detail)?.closest("details");
      if (!part) return;
      part.open = true;
      part.firstChild.focus({ preventScroll: true });
      part.scrollIntoView({ block: "center" });
    } catch (fault) {
      complain(fault.message);
    }
  }

  function addAspect() {
    const row = $(".aspect:last-child").cloneNode(true);
    all("input, select", row).forEach((field) => (field.value = field.matches("select") ? "0" : ""));
    return row;
  }

  document.addEventListener("click", (event) => {
    const on = (selector) => event.target.closest(selector);
    for (const menu of all(".menu[open]")) if (!menu.contains(event.target) || on("a")) menu.open = false;
    if (on("a[data-panel]") && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
      event.preventDefault();
      openDrawer(on("a"));
    } else if (on("[data-open]")) {
      document.getElementById(on("[data-open]").dataset.open).showModal();
    } else if (on("dialog .close") || event.target === drawer) {
      on("dialog").close();
    } else if (on(".toast button")) {
      toast.hidden = true;
    } else if (on(".add-aspect")) {
      $("input", $(".aspects").appendChild(addAspect())).focus();
    }
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") all(".menu[open]").forEach((menu) => (menu.open = false));
  });
  document.addEventListener("toggle", ({ target }) => target.matches(".pin[open]") && $("[name=value]", target).focus(), true);
  document.addEventListener("change", (event) => event.target.matches("[data-submit]") && event.target.form.requestSubmit());

  // Several lines pasted into a question become as many questions.
  document.addEventListener("paste", (event) => {
    const lines = event.clipboardData.getData("text").split(/[\r\n\t]+/).filter((line) => line.trim());
    if (!event.target.matches("[name=question]") || lines.length < 2) return;
    event.preventDefault();
    event.target.value += lines.shift();
    event.target.parentNode.after(...lines.map((line) => {
      const row = addAspect();
      $("input", row).value = line;
      return row;
    }));
  });

  // The server says what a picker's fields come to, so that the page and the scheduler cannot disagree.
  const picker = $(".picker");
  let picking = 0;
  async function showOutlook() {
    const turn = ++picking;
    const fields = all("select, input:not([type=checkbox]), input:checked", picker).map((field) => [field.name, field.value]);
    const outlook = await ask(`/when?${new URLSearchParams(fields)}`).then(async (res) => parse(await res.text()), (fault) => fault.message);
    if (turn === picking) $(".outlook", picker).replaceChildren(outlook);
  }
  if (picker) {
    $("datalist", picker).append(...["UTC", ...Intl.supportedValuesOf("timeZone")].map((zone) => new Option(zone)));
    $("[name=zone]", picker).value ||= clock.resolvedOptions().timeZone;
    picker.addEventListener("input", showOutlook);
    showOutlook();
  }
  $("dialog[data-shown]")?.showModal();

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
      const res = await ask(submitter?.getAttribute("formaction") ?? form.action, { method: "POST", body: new URLSearchParams(new FormData(form, submitter)) });
      location.assign(res.headers.get("Location"));
    } catch (fault) {
      form.ariaBusy = null;
      if (!form.closest("dialog")) return complain(fault.message);
      offerToReplace(form, fault.taken);
      $(".problem", form)?.remove();
      $(".actions", form).before(Object.assign(document.createElement("p"), { className: "problem", role: "alert", textContent: fault.message }));
    }
  });
  addEventListener("pageshow", () => all("form").forEach((form) => (form.ariaBusy = null)));
})();
