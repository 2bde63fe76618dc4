import { Transcript } from "../chat/transcript";

const transcript = new Transcript(document.documentElement);
const stop = document.querySelector<HTMLElement>("#stop");
if (stop) {
  stop.onclick = () => transcript.stop();
  transcript.onChange = () => (stop.hidden = !transcript.isRunning);
  transcript.onChange();
}
document.querySelector(".tool-call.waiting")?.scrollIntoView({ block: "nearest" });
