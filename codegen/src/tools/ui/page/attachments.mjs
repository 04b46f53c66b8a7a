// The files that go with a message.

import { button, fill, h } from "./dom.mjs";

export function base64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

export function attachments(mediaTypes = []) {
  const files = new Set();
  const chips = h("span.row");
  const chip = (file) => {
    const remove = () => {
      files.delete(file);
      show();
      attach.focus();
    };
    const label = { "aria-label": `Remove ${file.name}` };
    return h("span.chip", {}, file.name, button("quiet", "✕", remove, label));
  };
  const show = () => fill(chips, [...files].map(chip));
  const onchange = () => {
    for (const file of picker.files) files.add(file);
    picker.value = "";
    show();
  };
  const accept = mediaTypes.join(", ");
  const picker = h("input", { type: "file", accept, multiple: "", hidden: "", onchange });
  const attach = button("", "Attach files", () => picker.click());
  const part = async (file) => ({
    raw: await base64(file),
    filename: file.name,
    mediaType: file.type || "application/octet-stream",
  });
  return {
    element: h("span.row", {}, attach, picker, chips, accept && h("span.hint", {}, accept)),
    parts: () => Promise.all([...files].map(part)),
    clear() {
      files.clear();
      show();
    },
  };
}
