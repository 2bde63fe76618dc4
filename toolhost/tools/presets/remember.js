// `storage` keeps JSON values between runs. All users of a tool share it, so each key names its caller.
const MAX_NOTES = 50;

const prefix = () => `${encodeURIComponent(context.caller)}/`;

function notes() {
  return storage.list(prefix()).map((key) => ({ subject: key.slice(prefix().length), note: storage.get(key) }));
}

function invoke(params) {
  const key = prefix() + params.subject.trim().toLowerCase();

  if (!params.note) {
    storage.delete(key);
  } else if (storage.get(key) === null && storage.list(prefix()).length >= MAX_NOTES) {
    // A returned error is an ordinary answer: the model reads it and can try something else.
    return { error: `There are ${MAX_NOTES} notes already. Forget one first.` };
  } else {
    const options = params.days ? { ttl: params.days * 24 * 60 * 60 } : {};
    storage.set(key, params.note.slice(0, 500), options);
  }
  return notes();
}

// Put before the user's message on every turn, so the model knows the notes without asking.
function customContext() {
  const lines = notes().map(({ subject, note }) => `- ${subject}: ${note}`);
  return lines.length ? `Your notes about this user:\n${lines.join("\n")}` : "";
}
