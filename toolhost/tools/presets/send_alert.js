// Posts a signed event to your own service. The tool requires approval, so a persona waits for an admin first.
const WEBHOOK = "https://alerts.example.com/toolhost";
const TEMPLATE = { type: "alert.raised", data: { team: "support", labels: ["from-assistant"] } };

function invoke(params) {
  const event = structuredClone(TEMPLATE);
  event.data.message = params.message;
  event.data.reported_by = context.username;
  if (params.urgent) event.data.labels.push("urgent");

  // The receiver computes the same signature to know that the event is ours, and recent.
  const id = crypto.randomUUID();
  const timestamp = Math.floor(Date.now() / 1000);
  const body = JSON.stringify(event);
  const signature = crypto.hmacSha256Base64(secrets.get("signing_key"), `${id}.${timestamp}.${body}`);

  const response = http.post(WEBHOOK, {
    headers: {
      "Content-Type": "application/json",
      "Webhook-Id": id,
      "Webhook-Timestamp": `${timestamp}`,
      "Webhook-Signature": `v1,${signature}`,
    },
    body,
  });
  return response.status < 300 ? { sent: id } : { error: `The alert service answered ${response.status}.` };
}
