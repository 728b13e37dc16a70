// Views are plain descriptions. `patch` brings the document in line with one, and leaves alone
// what has not changed, so that focus, typing and playback carry on. Text is never parsed as HTML.

const SVG = "http://www.w3.org/2000/svg";
const PROPERTIES = new Set(["value", "checked", "muted", "selected"]);
/** @type {WeakMap<Node, {identity: string, props: Shape["props"]}>} */
const drawn = new WeakMap();

/**
 * `tag.class.class`. The prop `key` tells siblings apart.
 * @param {string} selector @param {Shape["props"]} props @param {View[]} children @returns {Shape}
 */
export function h(selector, props = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const named = classes.length ? { class: classes.join(" ") } : {};
  return { tag, props: { ...named, ...props }, children: flatten(children) };
}

/** @param {Element} parent @param {View} view */
export function patch(parent, view) {
  const wanted = identify(flatten(view));
  /** @type {Map<string, ChildNode>} */
  const kept = new Map();
  for (const node of [...parent.childNodes]) {
    const identity = drawn.get(node)?.identity ?? "";
    if (wanted.has(identity)) kept.set(identity, node);
    else node.remove();
  }
  let next = parent.firstChild;
  for (const [identity, shape] of wanted) {
    const node = kept.get(identity) ?? create(parent, shape);
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
    update(node, shape, identity);
  }
}

/** @param {View} view @returns {(Shape | string)[]} */
function flatten(view) {
  return Array.isArray(view) ? view.flatMap(flatten) : view ? [view] : [];
}

/** @param {(Shape | string)[]} shapes */
function identify(shapes) {
  const counts = new Map();
  return new Map(
    shapes.map((shape) => {
      const kind = typeof shape === "string" ? "" : [shape.tag, shape.props.class, shape.props.key];
      counts.set(`${kind}`, (counts.get(`${kind}`) ?? 0) + 1);
      return [`${kind} ${counts.get(`${kind}`)}`, shape];
    }),
  );
}

/** @param {Element} parent @param {Shape | string} shape */
function create(parent, shape) {
  if (typeof shape === "string") return document.createTextNode(shape);
  return document.createElementNS(shape.tag === "svg" ? SVG : parent.namespaceURI, shape.tag);
}

/** @param {any} node @param {Shape | string} shape @param {string} identity */
function update(node, shape, identity) {
  const before = drawn.get(node)?.props;
  drawn.set(node, { identity, props: typeof shape === "string" ? {} : shape.props });
  if (typeof shape === "string") {
    if (node.data !== shape) node.data = shape;
    return;
  }
  for (const name of Object.keys({ ...before, ...shape.props })) {
    const value = shape.props[name];
    if (name === "key" || name === "autofocus") continue;
    if (name.startsWith("on")) node[name] = value ?? null;
    else if (name === "style") Object.assign(node.style, value);
    else if (PROPERTIES.has(name)) {
      if (node[name] !== value || !before) node[name] = value;
    } else if (value !== before?.[name]) setAttribute(node, name, value);
  }
  patch(node, shape.children);
  if (!before && shape.props.autofocus) node.focus();
}

/** @param {Element} node @param {string} name @param {unknown} value */
function setAttribute(node, name, value) {
  if (value === false || value === undefined || value === null) node.removeAttribute(name);
  else node.setAttribute(name, String(value));
}
