// These two packages come with toolhost. Readability is what Firefox's reader view uses.
import { Readability } from "@mozilla/readability";
import { parseHTML } from "linkedom";

// They hold no text to read, and are most of many pages.
const UNREAD = /<(script|style|svg|noscript|template)\b[\s\S]*?<\/\1\s*>/gi;
const BLOCKS = "p, div, li, tr, br, pre, blockquote, h1, h2, h3, h4, h5, h6";

function textOf(element) {
  for (const block of element.querySelectorAll(BLOCKS)) block.after("\n");
  for (const cell of element.querySelectorAll("td, th")) cell.after(" ");
  return element.textContent.replace(/[ \t]+/g, " ").replace(/ ?\n\s*/g, "\n").trim();
}

function articleIn(html) {
  // A browser supplies these tags where a page leaves them out. linkedom does not.
  const whole = /<body\b/i.test(html) ? html : `<html><body>${html}</body></html>`;
  const { document } = parseHTML(whole.replace(UNREAD, ""));
  const article = new Readability(document, { serializer: textOf }).parse();
  return { title: article?.title || undefined, author: article?.byline || undefined, text: article?.content ?? "" };
}

export async function invoke({ url, start, length }) {
  const response = await fetch(url, { headers: { Accept: "text/html, text/plain" }, signal: AbortSignal.timeout(15000) });
  if (!response.ok) return { error: `The page answered with status ${response.status}.` };
  const type = response.headers.get("Content-Type") ?? "text/html";
  if (!/^text\/|html/i.test(type)) return { error: `This is not a web page, but ${type}.` };

  const body = await response.text();
  const { text, ...about } = /html/i.test(type) ? articleIn(body) : { text: body };
  if (!text) return { error: "The page has no text. It may need JavaScript to show any." };
  const end = start + length;
  return { url: response.url, ...about, text: text.slice(start, end), next_start: end < text.length ? end : undefined };
}
