// Brings a region up to date with the server's [key, html] pieces, and keeps what a person was doing in it.

const FIELDS = "input, textarea, select";
const drawn = new WeakMap();
const touched = new WeakSet();

addEventListener("input", (event) => {
  // Choosing one radio button changes its neighbours too.
  event.target.closest(".control")?.querySelectorAll(FIELDS).forEach((field) => touched.add(field));
});

// Returns the nodes that are new.
export function patch(region, pieces) {
  const wanted = new Map(pieces);
  const old = new Map([...region.children].map((node) => [drawn.get(node).key, node]));
  const fields = [...region.querySelectorAll(FIELDS)];
  const focused = document.activeElement;
  for (const [key, node] of old) if (wanted.get(key) !== drawn.get(node).html) node.remove();

  const added = [];
  pieces.forEach(([key, html], index) => {
    let node = old.get(key);
    if (!node?.isConnected) {
      const wasOpen = node?.querySelector("details[open]");
      node = build(key, html);
      if (wasOpen) node.querySelector("details")?.toggleAttribute("open");
      added.push(node);
    }
    if (region.children[index] !== node) region.insertBefore(node, region.children[index] ?? null);
  });
  for (const node of added) {
    for (const field of node.querySelectorAll(FIELDS)) carryOver(fields, field, focused);
  }
  return added;
}

function build(key, html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  const node = template.content.firstElementChild;
  drawn.set(node, { key, html });
  // A field is the same one only within the same message or view.
  for (const field of node.querySelectorAll(FIELDS)) field.dataset.owner = key.split("/")[0];
  return node;
}

function carryOver(fields, field, focused) {
  const isChoice = field.type === "checkbox" || field.type === "radio";
  const before = fields.find(
    (other) =>
      other.name === field.name &&
      other.type === field.type &&
      other.dataset.owner === field.dataset.owner &&
      (!isChoice || other.value === field.value),
  );
  if (touched.has(before)) {
    const property = isChoice ? "checked" : field.type === "file" ? "files" : "value";
    field[property] = before[property];
    touched.add(field);
  }
  if (before !== focused) return;
  field.focus({ preventScroll: true });
  if (before.selectionStart != null) field.setSelectionRange(before.selectionStart, before.selectionEnd);
}
