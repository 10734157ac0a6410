// Opens a citation's quotes in a side panel. Without this, its number leads to them in the appendix.
document.addEventListener("click", (event) => {
  "use strict";
  const dialog = document.querySelector("dialog.cited");
  const link = event.target.closest("a[data-cite]");
  if (link) {
    event.preventDefault();
    const quotes = document.getElementById(link.hash.slice(1)).cloneNode(true);
    dialog.querySelector("h3").textContent = `${dialog.getAttribute("aria-label")} · ${link.textContent}`;
    dialog.querySelector("h3 + div").replaceChildren(...quotes.childNodes);
    dialog.showModal();
    dialog.scrollTop = 0;
  } else if (dialog?.open && (event.target === dialog || event.target.closest(".close, [data-panel]"))) {
    dialog.close();
  }
});
