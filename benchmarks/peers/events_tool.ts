// The tool that toolhost and isolated-vm both run: it reads the events of a page, checks them and dates them.
import * as cheerio from "cheerio";
import { DateTime } from "luxon";
import * as z from "zod";

const Listed = z.object({ title: z.string().min(1), seats: z.coerce.number().int(), starts: z.iso.datetime() });

export function invoke({ html }: { html: string }) {
  const $ = cheerio.load(html);
  return $("li.event").toArray().map((item) => {
    const { title, seats, starts } = Listed.parse({
      title: $(item).find("h2").text(),
      seats: $(item).find(".seats").text(),
      starts: $(item).find("time").attr("datetime"),
    });
    return { title, seats, ends: DateTime.fromISO(starts, { zone: "utc" }).plus({ minutes: 90 }).toISO() };
  });
}
