const DATA = "data: ";

/** The data of each server-sent event. EventSource cannot POST, so the stream is read here. */
export async function* eventsOf<Data>(response: Response): AsyncGenerator<Data> {
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const events = (unread + chunk.value).split("\n\n");
    unread = events.pop()!;
    // The others are comments, which keep the connection alive.
    for (const event of events) if (event.startsWith(DATA)) yield JSON.parse(event.slice(DATA.length));
  }
}
