// Loaded by every page.
import { find, on } from "../lib/dom";
import { enableHypermedia } from "../lib/hypermedia";
import { enableTabs } from "../lib/tabs";
import { toast } from "../lib/toast";

enableHypermedia();
enableTabs();

on("click", "[data-copy]", async (button) => {
  const source = find("[data-copy-source]", button.closest(".copyable")!);
  getSelection()?.selectAllChildren(source);
  // Browsers offer the clipboard only over HTTPS and on localhost.
  if (!navigator.clipboard) return toast("Selected. Press Ctrl+C to copy.");
  await navigator.clipboard.writeText(source.textContent);
  getSelection()?.removeAllRanges();
  toast("Copied.");
});

on("click", "[data-open]", (button) => find<HTMLDialogElement>(`#${button.dataset.open}`).showModal());
on("click", "[data-close]", (button) => button.closest("dialog")?.close());

on("click", "[data-switch-theme]", (button) => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
  document.cookie = `theme=${dataset.theme}; path=${button.dataset.switchTheme}; max-age=31536000; samesite=lax`;
  document.dispatchEvent(new Event("theme-changed"));
});

document.querySelector(".sidebar [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
