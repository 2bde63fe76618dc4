import { Transcript } from "../chat/transcript";

new Transcript(document.documentElement);
document.querySelector(".tool-call.waiting")?.scrollIntoView({ block: "nearest" });
