// Builds elements. Every string becomes a text node, so nothing that an agent sends is ever markup.

const MAX_HIGHLIGHTED = 200_000;
const TOKEN =
  /^((?:#|\/\/) .*)|("(?:[^"\\\n]|\\.)*")(:)?|(?<=[\s[(])(?:true|false|null|True|False|None|\d+(?:\.\d+)?)\b(?![.:])/gm;
const IMAGES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

let ids = 0;

export const newId = () => `id-${++ids}`;

/** An element from a tag with classes, as in `p.hint`. An attribute `onclick` is a listener. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value);
  }
  return fill(element, ...children);
}

/** Replaces an element's children, and leaves out those that are false or missing. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(2).filter(Boolean));
  return element;
}

export function button(kind, label, onclick, attributes = {}) {
  const selector = kind ? `button.${kind}` : "button";
  return h(selector, { type: "button", onclick, ...attributes }, label);
}

/** A description, with what is between backticks set as code. */
export function prose(text, kind = "muted") {
  if (typeof text !== "string" || !text.trim()) return undefined;
  const pieces = text.trim().split(/`([^`\n]+)`/);
  const nodes = pieces.map((piece, index) => (index % 2 ? h("code", {}, piece) : piece));
  return h(`p.prose.${kind}`, {}, nodes);
}

export function codeBlock(text) {
  const pre = h("pre", { tabindex: 0 });
  let end = 0;
  for (const match of text.length > MAX_HIGHLIGHTED ? [] : text.matchAll(TOKEN)) {
    const [token, comment, quoted, colon] = match;
    const kind = comment ? "comment" : colon ? "key" : quoted ? "string" : "literal";
    pre.append(text.slice(end, match.index), h(`span.${kind}`, {}, quoted ?? token));
    end = match.index + (quoted ?? token).length;
  }
  pre.append(text.slice(end, end + MAX_HIGHLIGHTED));
  if (text.length > end + MAX_HIGHLIGHTED) pre.append("\n… Copy gives the rest.");
  const copy = button("quiet", "Copy", async () => {
    await navigator.clipboard.writeText(text);
    copy.textContent = "Copied";
    setTimeout(() => fill(copy, "Copy"), 1500);
  });
  return h("div.code", {}, pre, copy);
}

export const jsonBlock = (value) => codeBlock(JSON.stringify(value, null, 2));

/** A value as people would read it: a string as text, and anything else as JSON. */
export const valueView = (value) =>
  typeof value === "string" ? h("p.prose", {}, value) : jsonBlock(value);

/** A part of a message. A URL is only ever a link, and a file only ever a download or a bitmap. */
export function partView(part) {
  if (part.text !== undefined) return valueView(part.text);
  if (part.url !== undefined) {
    const href = /^https?:\/\//i.test(part.url) && part.url;
    const link = h("a", { href, target: "_blank", rel: "noreferrer" }, part.url);
    return h("p.file.prose", {}, part.filename && `${part.filename}: `, link);
  }
  if (part.raw === undefined) return jsonBlock(part.data);
  const bytes = Uint8Array.from(atob(part.raw), (character) => character.charCodeAt(0));
  const isImage = IMAGES.includes(part.mediaType);
  const type = isImage ? part.mediaType : "application/octet-stream";
  const href = URL.createObjectURL(new Blob([bytes], { type }));
  const name = part.filename || "file";
  const size = bytes.length < 1000 ? `${bytes.length} B` : `${Math.round(bytes.length / 1000)} kB`;
  return h(
    "p.file",
    {},
    isImage && h("img", { src: href, alt: name }),
    h("a", { href, download: name }, name),
    h("span.muted", {}, ` ${size}`),
  );
}

/** A row of tabs, which the arrow keys move along. */
export function tabs(label, names, onSelect) {
  const select = (index) => {
    for (const [position, tab] of all.entries()) {
      tab.setAttribute("aria-selected", position === index);
      tab.tabIndex = position === index ? 0 : -1;
    }
  };
  const choose = (index) => {
    if (onSelect(names[index]) === false) return;
    select(index);
    all[index].focus();
  };
  const onkeydown = (event) => {
    const step = { ArrowLeft: names.length - 1, ArrowRight: 1 }[event.key];
    if (step) choose((all.indexOf(event.target) + step) % names.length);
  };
  const all = names.map((name, index) => button("", name, () => choose(index), { role: "tab" }));
  select(0);
  const element = h("div", { role: "tablist", "aria-label": label, onkeydown }, all);
  return { element, select: (name) => select(names.indexOf(name)) };
}

/** Runs `change`, and keeps a scroller at its end if the reader was there. */
export function followingEnd(scroller, change) {
  if (!scroller.dataset.following) {
    const wasAtEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 60;
    scroller.dataset.following = "yes";
    requestAnimationFrame(() => {
      delete scroller.dataset.following;
      if (wasAtEnd) scroller.scrollTop = scroller.scrollHeight;
    });
  }
  change();
}

export function duration(milliseconds) {
  return milliseconds < 1000
    ? `${Math.round(milliseconds)} ms`
    : `${(milliseconds / 1000).toFixed(1)} s`;
}
