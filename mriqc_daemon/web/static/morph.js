// Changes a page in place, so that focus, typed text, open sections and loaded images all stay.

export function morph(element, html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  morphChildren(element, template.content);
}

function morphChildren(parent, wanted) {
  const ids = new Set([...wanted.children].map((child) => child.id));
  for (const child of [...parent.children]) if (child.id && !ids.has(child.id)) child.remove();
  const byId = new Map([...parent.children].map((child) => [child.id, child]));
  let next = parent.firstChild;
  for (const node of [...wanted.childNodes].filter((node) => !isGap(node))) {
    while (next && isGap(next)) next = next.nextSibling;
    const kept = node.id ? byId.get(node.id) : !next?.id && next?.nodeName === node.nodeName && next;
    if (kept && kept === next) next = next.nextSibling;
    else parent.insertBefore(kept || node, next);
    if (kept) morphNode(kept, node);
  }
  while (next) {
    const surplus = next;
    next = next.nextSibling;
    surplus.remove();
  }
}

function morphNode(node, wanted) {
  if (node.isEqualNode(wanted) || node.hasAttribute?.("data-keep")) return;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    node.nodeValue = wanted.nodeValue;
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (name !== "open" && !wanted.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  morphChildren(node, wanted);
}

/** The line breaks of a template, which would otherwise push elements out of place. */
function isGap(node) {
  return node.nodeType === Node.TEXT_NODE && /^\s*\n\s*$/.test(node.nodeValue);
}
