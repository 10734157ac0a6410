// The form of a study. Its estimate is shown in its place, under an entry of the history,
// and what was typed is kept in the tab. So Back, Forward and a reload lose nothing.
(() => {
  "use strict";

  const { $, all, ask, parse, clock, remember, recall } = page;
  const main = $("main");
  const maxUpload = 16 << 20;

  function addAspect() {
    const row = $(".aspect:last-child").cloneNode(true);
    all("input, select", row).forEach((field) => (field.value = field.matches("select") ? "0" : ""));
    return row;
  }

  document.addEventListener("click", (event) => {
    const on = (selector) => event.target.closest(selector);
    if (on(".add-aspect")) {
      $("input", $(".aspects").appendChild(addAspect())).focus();
    } else if (on(".unload button")) {
      $("[name=file]").value = "";
      checkUpload();
    } else if (on(".review .back") && history.state?.review) {
      event.preventDefault();
      history.back();
    }
  });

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

  function checkUpload() {
    const input = $("[name=file]");
    input.setCustomValidity(input.files[0]?.size > maxUpload ? "A list of subjects may have up to 16 MiB." : "");
    $(".unload").hidden = !input.files.length;
  }
  document.addEventListener("change", ({ target }) => target.matches("[name=file]") && checkUpload());

  // The server says what a picker's fields come to, so that the page and the scheduler cannot disagree.
  let picking = 0;
  async function showOutlook(picker) {
    const turn = ++picking;
    const fields = all("select, input:not([type=checkbox]), input:checked", picker).map((field) => [field.name, field.value]);
    const outlook = await ask(`/when?${new URLSearchParams(fields)}`).then(async (res) => parse(await res.text()), (fault) => fault.message);
    if (turn === picking) $(".outlook", picker).replaceChildren(outlook);
  }

  // prepare readies what the server has just drawn. A refusal moves to the field that it is about.
  function prepare() {
    const picker = $(".picker");
    if (picker) {
      $("datalist", picker).append(...["UTC", ...Intl.supportedValuesOf("timeZone")].map((zone) => new Option(zone)));
      $("[name=zone]", picker).value ||= clock.resolvedOptions().timeZone;
      picker.addEventListener("input", () => showOutlook(picker));
      showOutlook(picker);
    }
    $("dialog[data-shown]")?.showModal();
    const problem = $("#problem");
    let field = problem?.dataset.field && all(`.study [name=${problem.dataset.field}]`)[problem.dataset.row];
    if (!field) return;
    field.closest("details")?.setAttribute("open", "");
    if (!field.checkVisibility()) field = field.parentNode.firstElementChild;
    (field.closest(".aspect, .pair, .task-field, .sends, .picker") ?? field.closest("label") ?? field).after(problem);
    field.ariaInvalid = "true";
    field.setAttribute("aria-describedby", problem.id);
    field.focus({ preventScroll: true });
    problem.scrollIntoView({ block: "center" });
  }

  // The form and its estimate are each a title and the children of main.
  let setAside;
  const current = () => ({ title: document.title, nodes: [...main.childNodes] });
  function show({ title, nodes }) {
    document.title = title;
    main.replaceChildren(...nodes);
  }

  document.addEventListener("answered", ({ detail }) => {
    const answer = { title: detail.title, nodes: [...$("main", detail).childNodes] };
    if ($(".review", detail)) {
      $("#problem")?.remove();
      all("[aria-invalid]").forEach((field) => (field.ariaInvalid = null));
      // A file cannot be kept for a reload, but the list that was read from it can.
      const uploaded = $("#uploaded", detail);
      if (uploaded) [$("[name=list]").value, $("[name=file]").value] = [uploaded.content.textContent, ""];
      checkUpload();
      keep();
      setAside = current();
      history[history.state?.review ? "replaceState" : "pushState"]({ ...history.state, review: true }, "");
    } else {
      // A refused file stays chosen, or the form would next go on without it.
      if ($("#problem", detail)?.dataset.field === "file") $("[name=file]", detail).replaceWith($("[name=file]"));
      if (history.state?.review) history.replaceState({ ...history.state, review: false }, "");
    }
    show(answer);
    scrollTo(0, 0);
    prepare();
    if ($("form.study")) checkUpload();
  });

  // An estimate is asked for anew each time, since the form may have changed meanwhile.
  function followHistory() {
    if (setAside && !$("form.study")) show(setAside);
    if (history.state?.review) $("form.study").requestSubmit();
  }

  const typed = (form) => [...form.elements].filter((field) => field.name && !["hidden", "file"].includes(field.type));
  function keep() {
    const form = $("form.study");
    if (!form || !history.state?.draft) return;
    remember(history.state.draft, typed(form).map(({ name, value, checked }) => ({ name, value, checked })));
  }
  function restore(form, draft) {
    const rows = draft.filter(({ name }) => name === "question").length;
    while (all(".aspect").length < rows) $(".aspects").append(addAspect());
    for (const field of typed(form)) {
      const box = field.type === "checkbox";
      const at = draft.findIndex(({ name, value }) => name === field.name && (!box || value === field.value));
      if (at < 0) continue;
      const [{ value, checked }] = draft.splice(at, 1);
      if (value && !box) field.closest("details")?.setAttribute("open", "");
      Object.assign(field, { value, checked });
    }
  }

  // A saved study and a plan are shown as they now stand, since others may have changed them.
  const form = $("form.study:is([data-mode=new], [data-mode=fork])");
  if (form) {
    // A link to the same address keeps the entry's state, though it asks for a new form.
    if (performance.getEntriesByType("navigation")[0]?.type === "navigate") history.replaceState(null, "");
    const draft = history.state?.draft && recall(history.state.draft);
    if (draft) restore(form, draft);
    history.replaceState({ draft: `draft ${Date.now()} ${Math.random()}`, ...history.state }, "");
    addEventListener("pagehide", keep);
    addEventListener("popstate", followHistory);
    followHistory();
  }
  prepare();
})();
