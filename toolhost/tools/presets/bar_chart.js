// Draws an SVG, stores it as an upload, and puts it straight into the reply.
const WIDTH = 640;
const LABEL_WIDTH = 160;
const BAR_WIDTH = 390;
const ROW = 32;

// Text from a model must stay text, in SVG as in HTML.
const escaped = (text) => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);

function draw(title, bars) {
  const largest = Math.max(...bars.map((bar) => bar.value)) || 1;
  const rows = bars.map(({ label, value }, row) => {
    const length = Math.round((value / largest) * BAR_WIDTH);
    return `<g transform="translate(${LABEL_WIDTH} ${56 + row * ROW})">
      <text x="-10" y="16" text-anchor="end">${escaped(label)}</text>
      <rect width="${length}" height="22" rx="3" fill="#4f6bed"/>
      <text x="${length + 8}" y="16">${value.toLocaleString("en")}</text>
    </g>`;
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${68 + bars.length * ROW}"
      font-family="sans-serif" font-size="14" fill="#1f2430">
    <rect width="100%" height="100%" fill="white"/>
    <text x="20" y="34" font-size="18" font-weight="bold">${escaped(title)}</text>
    ${rows.join("")}
  </svg>`;
}

function invoke({ title, bars }) {
  if (bars.length === 0 || bars.some((bar) => bar.value < 0)) {
    return { error: "Give at least one bar, and no negative values." };
  }
  const file = upload.create("chart.svg", new TextEncoder().encode(draw(title, bars)));
  if (file.error) return { error: file.error };

  // This ends the persona's turn with our own Markdown, so the model cannot garble the link.
  chain.setCustomRaw(`![${title.replace(/[^\p{L}\p{N} ]/gu, "")}](${file.short_url})`);
  return { chart: file.short_url };
}
