/** Actions for Ctrl or Cmd with a key, which is named in lower case. They rest while a dialog is open. */
export function onShortcuts(actions: Record<string, () => unknown>): void {
  const onKey = (event: KeyboardEvent) => {
    const action = (event.ctrlKey || event.metaKey) && !event.altKey && actions[event.key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat && !document.querySelector("dialog[open]")) action();
  };
  // On the way down, since Monaco has a use of its own for Ctrl+Enter.
  addEventListener("keydown", onKey, { capture: true });
}
