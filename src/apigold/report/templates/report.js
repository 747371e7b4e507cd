// The address holds the state: `#level=wire&q=total` is a filtered view, and `#f-...` is one finding.
const FACETS = ["level", "verdict", "package", "rule"];
const form = document.getElementById("filters");

const show = (node, visible) => {
  if (node.hidden === visible) node.hidden = !visible;
};

function start() {
  const search = document.getElementById("search");
  const boxes = [...form.querySelectorAll("[type=checkbox]")];
  const holders = [...document.querySelectorAll("section, .batch")];
  const edits = [...document.querySelectorAll("article")].map((node) => ({
    node,
    values: FACETS.map((facet) => node.getAttribute(`data-${facet}`).split(" ")),
  }));
  const textOf = (edit) => (edit.text ??= `${edit.node.textContent} ${edit.node.dataset.names}`.toLowerCase());

  function stateOfControls() {
    const state = new URLSearchParams(boxes.filter((box) => box.checked).map((box) => [box.name, box.value]));
    if (search.value.trim()) state.set("q", search.value);
    return state;
  }

  function setControls(state) {
    for (const box of boxes) box.checked = state.getAll(box.name).includes(box.value);
    search.value = state.get("q") ?? "";
  }

  // A control counts what it would show: the edits that pass every filter but those of its own kind.
  function filter() {
    const state = stateOfControls();
    const ticked = FACETS.map((facet) => new Set(state.getAll(facet)));
    // A full name may be pasted with its leading dot.
    const words = search.value.toLowerCase().split(/\s+/).map((word) => word.replace(/^\./, "")).filter(Boolean);
    const counts = new Map(boxes.map((box) => [`${box.name}=${box.value}`, { total: 0, errors: 0 }]));
    const inUse = new Set();
    let shown = 0;
    for (const edit of edits) {
      const isFound = words.every((word) => textOf(edit).includes(word));
      const failed = FACETS.filter((_, i) => ticked[i].size && !edit.values[i].some((value) => ticked[i].has(value)));
      FACETS.forEach((facet, i) => {
        if (!isFound || failed.some((other) => other !== facet)) return;
        for (const count of edit.values[i].map((value) => counts.get(`${facet}=${value}`)).filter(Boolean)) {
          count.total += 1;
          count.errors += edit.node.classList.contains("error");
        }
      });
      show(edit.node, isFound && !failed.length);
      if (!edit.node.hidden) {
        inUse.add(edit.node.parentNode).add(edit.node.parentNode.parentNode);
        shown += 1;
      }
    }
    for (const holder of holders) show(holder, inUse.has(holder));
    for (const box of boxes) showCount(box, counts.get(`${box.name}=${box.value}`));
    document.getElementById("count").textContent = `${shown} of ${edits.length} shown`;
    document.getElementById("view").href = `#${state}`;
    show(document.getElementById("filtered"), `${state}` !== "");
    show(document.getElementById("nothing"), shown === 0);
  }

  function showCount(box, { total, errors }) {
    const label = box.parentNode;
    label.querySelector(".total").textContent = total;
    if (label.querySelector(".errors")) {
      label.querySelector(".errors").textContent = errors ? `${errors} error${errors === 1 ? "" : "s"}` : "";
      show(label.querySelector(".total"), errors < total || !errors);
      show(label, total > 0 || box.checked);
    }
  }

  function followControls() {
    filter();
    try {
      history.replaceState(null, "", `#${stateOfControls()}`);
    } catch {
      // A sandboxed frame may not change its address. The link to the view still has the state.
    }
  }

  function followAddress() {
    const fragment = location.hash.slice(1);
    const finding = fragment.startsWith("f-") ? document.getElementById(fragment) : null;
    // A link that was clicked in a filtered view keeps that view.
    if (!finding || finding.closest("[hidden]")) setControls(new URLSearchParams(fragment));
    filter();
    if (!finding) return;
    for (const details of [finding.closest("details"), finding.closest("section").querySelector(".view")]) {
      if (details) details.open = true;
    }
    finding.scrollIntoView();
  }

  form.addEventListener("input", followControls);
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("reset", (event) => {
    event.preventDefault();
    setControls(new URLSearchParams());
    followControls();
  });
  window.addEventListener("hashchange", followAddress);
  window.addEventListener("pageshow", followAddress);
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== search) {
      event.preventDefault();
      search.focus();
    }
  });
}

function buildView({ target }) {
  const unbuilt = target.querySelector(":scope > noscript");
  if (unbuilt) unbuilt.outerHTML = unbuilt.textContent;
}

document.addEventListener("toggle", buildView, true);
if (form) start();
