// A long document is read in parts, as a model takes only so much from one call.
const PART = 20_000;

function invoke({ id, start }) {
  const file = id ? context.attachments.find((one) => one.id === id) : context.attachments.at(-1);
  if (!file) return { error: "There is no such file.", files: context.attachments };

  const text = upload.getText(file.id);
  const end = (start ?? 0) + PART;
  return { filename: file.filename, text: text.slice(start ?? 0, end), next: end < text.length ? end : null };
}
