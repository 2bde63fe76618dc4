// Any service with OpenAI's image API will do. A secret goes only to the hosts that it lists
// or, if it lists none, to those written in this script. It is masked in every log and result.
const API = "https://api.openai.com";
const MODEL = "gpt-image-1";
const SIZES = { square: "1024x1024", wide: "1536x1024", tall: "1024x1536" };
const IMAGES_PER_DAY = 10;

function invoke(params) {
  // Images cost money. increment() counts correctly even when runs overlap.
  const used = storage.increment(`images:${context.caller}`, 1, { ttl: 24 * 60 * 60 });
  if (used > IMAGES_PER_DAY) return { error: `This user has had their ${IMAGES_PER_DAY} images for today.` };

  chain.streamCustomRaw("Painting…");
  try {
    const file = paint(params.prompt, SIZES[params.shape ?? "square"]);
    chain.setCustomRaw(`![Generated image](${file.short_url})`);
    return { image: file.short_url };
  } catch (error) {
    // Blank text hands the turn back to the model, which can explain the failure.
    chain.setCustomRaw("");
    return { error: error.message };
  }
}

function paint(prompt, size) {
  const response = http.post(`${API}/v1/images/generations`, {
    headers: { Authorization: `Bearer ${secrets.get("image_api_key")}` },
    // An object is sent as JSON.
    body: { model: MODEL, prompt, size, quality: "low", output_format: "jpeg" },
  });
  if (response.status !== 200) throw new Error(`HTTP ${response.status}: ${response.body.slice(0, 300)}`);

  const file = upload.create("image.jpg", JSON.parse(response.body).data[0].b64_json);
  if (file.error) throw new Error(file.error);
  return file;
}
