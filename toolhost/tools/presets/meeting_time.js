// Models get daylight saving wrong, so this tool does the sum for them.
let cities = [];

// The model calls invoke() with the parameters that you declare, and reads what it returns.
function invoke(params) {
  const meeting = Temporal.PlainDateTime.from(params.time).toZonedDateTime(params.zone);
  console.log("In UTC that is", meeting.toInstant().toString());

  cities = params.others.map((zone) => zone.split("/").at(-1).replaceAll("_", " "));
  return params.others.map((zone) => {
    const local = meeting.withTimeZone(zone);
    return {
      zone,
      time: local.toPlainDateTime().toString({ smallestUnit: "minute" }),
      working_hours: local.dayOfWeek <= 5 && local.hour >= 9 && local.hour < 18,
    };
  });
}

// People see this under the reply. It runs after invoke() and shares its variables.
function details() {
  return `Worked out the time in ${new Intl.ListFormat("en").format(cities)}`;
}

// Added to the system prompt of each persona that has this tool.
function customSystemMessage() {
  return "Use meeting_time for every time zone conversion. Do not work one out yourself.";
}
