// Takes over each way to read the clock. A test run reports its readings, and a replay gives them back.
// Nothing is asked of the host before the first reading, as a script that is loaded ahead waits at that call.

import type { Runtime } from "../host";

type Reading = [time: number, count: number];

// Past the end of a recording the clock creeps on, so that a loop which waits for it ends.
const READS_PER_MS = 1000;

function recorder(host: Runtime, realNow: () => number): () => number {
  let time = 0;
  let count = 0;
  return () => {
    const now = realNow();
    if (now !== time) {
      host.call("_tick", count, now);
      [time, count] = [now, 0];
    }
    count++;
    return time;
  };
}

function player(readings: Reading[]): () => number {
  let position = 0;
  let count = 0;
  return () => {
    const isLast = position === readings.length - 1;
    if (!isLast && count >= readings[position][1]) [position, count] = [position + 1, 0];
    count++;
    return readings[position][0] + (isLast ? Math.floor(count / READS_PER_MS) : 0);
  };
}

function chosen(host: Runtime, realNow: () => number): () => number {
  const readings = host.call<Reading[] | boolean>("_readings");
  if (typeof readings !== "boolean") return player(readings);
  return readings ? recorder(host, realNow) : realNow;
}

export default (host: Runtime) => {
  // Timers keep to the real clock.
  host.need("tasks");
  const realNow = Date.now;
  let read: (() => number) | undefined;
  const now = () => (read ??= chosen(host, realNow))();

  const RealDate = Date;
  RealDate.now = now;
  globalThis.Date = RealDate.prototype.constructor = new Proxy(RealDate, {
    apply: () => new RealDate(now()).toString(),
    construct: (target, args, newTarget) => Reflect.construct(target, args.length ? args : [now()], newTarget),
  });

  const { Instant, Now } = (globalThis as any).Temporal;
  Now.instant = () => Instant.fromEpochMilliseconds(now());
  Now.zonedDateTimeISO = (zone = "UTC") => Now.instant().toZonedDateTimeISO(zone);
  for (const part of ["DateTime", "Date", "Time"]) {
    Now[`plain${part}ISO`] = (zone?: string) => Now.zonedDateTimeISO(zone)[`toPlain${part}`]();
  }

  // Given no date, these format the present.
  const formats = Intl.DateTimeFormat.prototype;
  const { formatToParts } = formats;
  const formatOf = Object.getOwnPropertyDescriptor(formats, "format")!.get!;
  formats.formatToParts = function (date = now()) {
    return formatToParts.call(this, date);
  };
  Object.defineProperty(formats, "format", {
    get() {
      const format = formatOf.call(this);
      return (date = now()) => format(date);
    },
  });
  return {};
};
