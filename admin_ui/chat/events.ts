/** The data of each server-sent event. EventSource cannot POST, so the stream is read here. */
export async function* eventsOf<Data>(response: Response): AsyncGenerator<Data> {
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const events = (unread + chunk.value).split("\n\n");
    unread = events.pop()!;
    for (const event of events) yield JSON.parse(event.slice("data: ".length));
  }
}
