import { eventsOf } from "../chat/events";
import { find } from "../lib/dom";
import { RequestError, refusalNotice, send, setHtml } from "../lib/requests";

/** What the admin has opened stays open. */
function redraw(report: HTMLElement, html: string): void {
  const opened = [...report.querySelectorAll("details[open]")].map((each) => each.id);
  setHtml(report, html);
  for (const id of opened) report.querySelector(`#${id}`)?.setAttribute("open", "");
}

async function run(form: HTMLFormElement): Promise<void> {
  const [report, error, start, stop] = [find("#report"), find("#run-error"), find("#start"), find("#stop")];
  const request = new AbortController();
  stop.onclick = () => request.abort();
  [start.hidden, stop.hidden] = [true, false];
  error.replaceChildren();
  report.replaceChildren();
  try {
    let isDone = false;
    const response = await send(form.action, new FormData(form), request.signal);
    for await (const { html, done } of eventsOf<{ html: string; done: boolean }>(response)) {
      redraw(report, html);
      isDone = done;
    }
    if (!isDone) throw new RequestError(0);
  } catch (cause) {
    report.querySelector("#progress")?.replaceChildren("Stopped before the end.");
    if (!request.signal.aborted) error.append(refusalNotice(cause));
  }
  [start.hidden, stop.hidden] = [false, true];
}

const form = document.querySelector<HTMLFormElement>("#run-tests");
form?.addEventListener("submit", (event) => {
  event.preventDefault();
  if (!find("#start").hidden) run(form);
});
