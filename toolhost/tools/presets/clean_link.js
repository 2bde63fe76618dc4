// URL, atob and TextDecoder work as they do in a browser. Nothing here visits the link.
const TRACKING = /^(utm_\w+|fbclid|gclid|msclkid|mc_cid|mc_eid|igshid)$/i;

// Sites that wrap a link in one of their own, and how to get it out.
const WRAPPERS = {
  "google.com": (url) => url.pathname === "/url" && (url.searchParams.get("q") ?? url.searchParams.get("url")),
  "l.facebook.com": (url) => url.searchParams.get("u"),
  "safelinks.protection.outlook.com": (url) => url.searchParams.get("url"),
  "bing.com": (url) => url.pathname === "/ck/a" && fromBase64Url(url.searchParams.get("u")?.slice(2) ?? ""),
};

function fromBase64Url(text) {
  const binary = atob(text.replaceAll("-", "+").replaceAll("_", "/"));
  return new TextDecoder().decode(Uint8Array.from(binary, (character) => character.charCodeAt(0)));
}

function unwrapped(url) {
  const site = Object.keys(WRAPPERS).find((name) => `.${url.hostname}`.endsWith(`.${name}`));
  const inner = site && URL.parse(WRAPPERS[site](url) || "");
  return inner ? unwrapped(inner) : url;
}

function invoke(params) {
  if (!URL.canParse(params.link)) return { error: "Give the whole link, starting with https://" };

  const url = unwrapped(new URL(params.link));
  const removed = [...url.searchParams.keys()].filter((name) => TRACKING.test(name));
  for (const name of removed) url.searchParams.delete(name);
  return { link: url.href, site: url.hostname, removed };
}
