// Everything on the page is made here, from elements and text nodes, so that a
// run's text is never parsed as markup.

// inert spells out the characters that could hide or reorder their neighbours.
function inert(text) {
  return String(text).replace(/\r\n/g, "\n").replace(/[^\P{Cc}\n\t]|\p{Bidi_Control}/gu,
    (c) => "\\u" + c.charCodeAt(0).toString(16).padStart(4, "0"));
}

// el("a.chip.done", {href}, ...children) makes an element. The attributes are
// optional, and a false or absent attribute or child is left out.
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag || "div");
  if (classes.length) node.classList.add(...classes);
  const { style, ...attributes } = children[0]?.constructor === Object ? children.shift() : {};
  Object.assign(node.style, style);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value != null) node.setAttribute(name, inert(value));
  }
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node) node.append(child);
    else if (child) node.append(inert(child));
  }
  return node;
}

// show gives a parent new children while changing as little as it can, so that
// following a run disturbs no focus, selection, scroll or click.
function show(parent, ...children) {
  morph(parent, el("", null, children));
}

function morph(old, fresh) {
  const olds = [...old.childNodes], freshes = [...fresh.childNodes];
  olds.slice(freshes.length).forEach((node) => node.remove());
  freshes.forEach((node, i) => {
    const was = olds[i];
    if (!was) old.append(node);
    else if (was.nodeName !== node.nodeName) was.replaceWith(node);
    else if (node.nodeType === Node.TEXT_NODE) was.data === node.data || (was.data = node.data);
    else {
      copyAttributes(was, node);
      morph(was, node);
    }
  });
}

function copyAttributes(old, fresh) {
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (name === "style") old.style.cssText = fresh.style.cssText;
    else if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
}

const byId = (id) => document.getElementById(id);
const dot = (state) => el(`span.dot.${state}`);
const pill = (state, label) => el(`span.pill.${state}`, dot(state), label);
const card = (title, ...children) => el("section.card.stack", el("h2", title), children);
const percent = (share) => `${Math.min(Math.max(share || 0, 0), 1) * 100}%`;

// pen clears a canvas and gives a context that draws in CSS pixels.
function pen(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  const theme = getComputedStyle(canvas);
  return { context, width, height, colour: (name) => theme.getPropertyValue("--" + name) };
}
