const form = document.getElementById("filters");
if (form) {
  const search = document.getElementById("search");
  const cards = [...document.querySelectorAll("section")].map((section) => ({
    section,
    findings: [...section.querySelectorAll("article")].map((node) => ({ node, text: node.textContent.toLowerCase() })),
  }));
  const checked = (name) => new Set([...form.querySelectorAll(`[name=${name}]:checked`)].map((box) => box.value));
  const show = (node, visible) => {
    if (node.hidden === visible) node.hidden = !visible;
    return visible;
  };
  const filter = () => {
    const [levels, kinds, words] = [checked("level"), checked("kind"), search.value.toLowerCase().split(/\s+/)];
    let shown = 0;
    let total = 0;
    for (const { section, findings } of cards) {
      const visible = findings.filter(({ node, text }) =>
        show(node, levels.has(node.dataset.level) && kinds.has(node.dataset.kind) && words.every((w) => text.includes(w))),
      );
      show(section, visible.length > 0);
      shown += visible.length;
      total += findings.length;
    }
    document.getElementById("count").textContent = `${shown} of ${total} shown`;
  };
  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== search) {
      event.preventDefault();
      search.focus();
    }
  });
  filter();
}
