// `http` calls are synchronous, and the time spent waiting does not count against the CPU limit.
const API = "https://api.frankfurter.dev";

function download(currency) {
  const url = `${API}/v1/latest?${new URLSearchParams({ base: currency })}`;
  const response = http.get(url);
  if (response.status !== 429 && response.status < 500) return response;

  console.warn(`The rate service answered ${response.status}. Trying once more.`);
  sleep(500);
  return http.get(url);
}

// Rates change once a day, so an hour in storage spares the service and speeds up the reply.
function ratesFor(currency) {
  const known = storage.get(currency);
  if (known) return known;

  // Any status comes back as a response. What you throw, the model reads as the tool's failure.
  const response = download(currency);
  if (response.status !== 200) throw new Error(`No rates for ${currency} (HTTP ${response.status}).`);
  const table = JSON.parse(response.body);
  storage.set(currency, table, { ttl: 60 * 60 });
  return table;
}

function invoke(params) {
  const [from, to] = [params.from.toUpperCase(), params.to.toUpperCase()];
  const { date, rates } = ratesFor(from);
  const rate = from === to ? 1 : rates[to];
  if (!rate) return { error: `No rate for ${to}. There are rates for ${Object.keys(rates).join(", ")}.` };
  return { amount: Math.round(params.amount * rate * 100) / 100, currency: to, rate, date };
}
