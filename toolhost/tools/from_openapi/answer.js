async function resultOf(response) {
  const { status, headers } = response;
  if (status >= 300) {
    return { error: `The API answered ${status}.`, body: (await response.text()).slice(0, 2000) };
  }
  const type = (headers.get("content-type") ?? "").split(";")[0].trim().toLowerCase();
  if (!/^text\/|json|[/+](xml|yaml)$/.test(type)) {
    const bytes = await response.clone().bytes();
    if (bytes.length && isFile(type, bytes)) return uploaded(response, type, bytes);
  }
  const text = await response.text();
  if (!text) return { status };
  if (!type.includes("json")) return text;
  const hasLines = /ndjson|jsonl|json-?(seq|lines)|stream\+json/.test(type);
  // Some APIs send a value on each line, and call it plain JSON.
  for (const read of hasLines ? [parseLines] : [parse, parseLines]) {
    try {
      return read(text);
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
    }
  }
  return { error: "The API's answer is not valid JSON.", body: text.slice(0, 2000) };
}

function parse(json) {
  const mayBeRounded = /(^|[\s:,[])-?([\d.]{16}|[\d.]+e[+-]?\d{3})/i.test(json);
  if (!mayBeRounded) return JSON.parse(json);
  return JSON.parse(json, (key, value, { source }) => (typeof value === "number" ? exact(value, source) : value));
}

// Where a number would round, an integer becomes a BigInt, which the result has with all its digits,
// and anything else stays the text that the API wrote.
function exact(value, source) {
  if (`${value}` === source) return value;
  if (/^-?\d{16,400}$/.test(source)) return BigInt(source);
  const [digits, exponent] = decimal(source);
  if (!digits || (Number.isFinite(value) && `${decimal(`${value}`)}` === `${[digits, exponent]}`)) return value;
  const isInteger = exponent >= 0 && Number.isFinite(value);
  return isInteger ? BigInt((value < 0 ? "-" : "") + digits + "0".repeat(exponent)) : source;
}

// "-1.50e3" gives ["15", 2].
function decimal(text) {
  const [, whole, fraction = "", exponent = 0] = text.match(/(\d+)(?:\.(\d+))?(?:e(.+))?/i);
  const digits = (whole + fraction).match(/^\d*[1-9]/)?.[0] ?? "";
  return [digits.replace(/^0+/, ""), Number(exponent) + whole.length - digits.length];
}

function parseLines(text) {
  return text.split(/[\n\x1e]/).filter((line) => line.trim()).map(parse);
}

function isFile(type, bytes) {
  if (/^(image|audio|video|font)\/|pdf|zip|office|octet-stream/.test(type)) return true;
  return bytes.subarray(0, 1024).some((byte) => byte < 9 || (byte > 13 && byte < 27));
}

// Anyone who has an upload's link can read it.
function uploaded(response, type, bytes) {
  const filename = filenameOf(response, type);
  const file = upload.create(filename, bytes);
  return file.error ? file : { ...file, filename, content_type: type, bytes: bytes.length };
}

function filenameOf(response, type) {
  const disposition = response.headers.get("content-disposition") ?? "";
  try {
    return decodeURIComponent(disposition.match(/filename\*=utf-8'[^']*'([^;]+)/i)[1]);
  } catch {
    const endings = { sheet: "xlsx", document: "docx", presentation: "pptx" };
    const kind = type.split(/[/.]/).pop();
    const ending = endings[kind] ?? (/^\w{2,4}$/.test(kind) ? kind : "bin");
    return disposition.match(/filename=(?:"([^"]+)"|([^;"]+))/i)?.slice(1).join("") ?? `file.${ending}`;
  }
}
