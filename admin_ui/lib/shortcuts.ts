/** Actions for Ctrl or Cmd with a key, which is named in lower case. They rest while a dialog is open. */
export function onShortcuts(actions: Record<string, () => unknown>): void {
  const onKey = (event: KeyboardEvent) => {
    const action = (event.ctrlKey || event.metaKey) && !event.altKey && actions[event.key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    // As if the field were left, so that a name which is typed but not yet a chip is saved too.
    if (event.target instanceof HTMLInputElement) event.target.dispatchEvent(new Event("change"));
    if (!event.repeat && !document.querySelector("dialog[open]")) action();
  };
  // On the way down, since Monaco has a use of its own for Ctrl+Enter.
  addEventListener("keydown", onKey, { capture: true });
}
