// This package comes with toolhost.
import { XMLParser } from "fast-xml-parser";

const SUMMARY_LENGTH = 500;
const parser = new XMLParser({
  ignoreAttributes: false,
  parseTagValue: false,
  htmlEntities: true,
  // Atom may hold XHTML here, whose text would lose its order.
  stopNodes: ["feed.entry.content", "feed.entry.summary"],
});

const listOf = (value) => [value ?? []].flat();
const textOf = (node) => String((typeof node === "object" ? node?.["#text"] : node) ?? "").trim();
const withoutTags = (html) => new DOMParser().parseFromString(`<body>${html}</body>`, "text/html").body.textContent;

function summaryOf(entry, isAtom) {
  const node = entry.description ?? entry.summary ?? entry.content;
  let html = textOf(node).slice(0, 20 * SUMMARY_LENGTH);
  // Atom's is still as the file has it: in CDATA, or escaped once more than HTML is.
  if (isAtom && html.startsWith("<![CDATA[")) html = html.slice(9).replace(/\]\]>$/, "");
  else if (isAtom && node?.["@_type"] === "html") html = withoutTags(html);
  return withoutTags(html.replace(/<(\/p|br)\b/gi, " $&")).replace(/\s+/g, " ").trim().slice(0, SUMMARY_LENGTH);
}

function linkOf(entry, base) {
  const link = listOf(entry.link).find((each) => (each["@_rel"] ?? "alternate") === "alternate");
  const address = link?.["@_href"] ?? textOf(link);
  return address && URL.canParse(address, base) ? new URL(address, base).href : undefined;
}

export async function invoke({ url, count }) {
  const response = await fetch(url, { signal: AbortSignal.timeout(15000) });
  if (!response.ok) return { error: `The feed answered with status ${response.status}.` };
  const { rss, feed: atom, "rdf:RDF": rdf } = parser.parse(await response.text());
  const feed = rss?.channel ?? atom ?? rdf?.channel;
  if (!feed) return { error: "This is not an RSS or Atom feed." };

  const entries = listOf(feed.item ?? feed.entry ?? rdf?.item).slice(0, count);
  return {
    title: textOf(feed.title),
    entries: entries.map((entry) => ({
      title: textOf(entry.title),
      link: linkOf(entry, response.url),
      published: textOf(entry.pubDate ?? entry.published ?? entry.updated ?? entry["dc:date"]) || undefined,
      summary: summaryOf(entry, Boolean(atom)),
    })),
  };
}
