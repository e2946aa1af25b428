// Seeded calls, each as its kind, its arguments and its result. The sandbox and Node both run this body.
// `SEED` and `ROUNDS` are declared before it.

let state = SEED;
const random = () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
const below = (limit) => Math.floor(random() * limit);
const one = (values) => values[below(values.length)];
const words = (text) => text.split(" ");
const upTo = (least, most) => Array.from({ length: most - least + 1 }, (_, index) => least + index);

/** Each option, with its chance of being given and its values. */
function options(choices) {
  const given = Object.entries(choices).filter(([, [chance]]) => random() < chance);
  return Object.fromEntries(given.map(([name, [, values]]) => [name, one(values)]));
}

const LOCALES = [
  undefined,
  ...words("default en de fr es ja sv it nl pt zh en-us en-US en-GB en-CA en-AU en-IN de-DE fr-FR es-ES es-MX"),
  ...words("it-IT ja-JP nl-NL pt-BR sv-SE zh-CN"),
];
const locale = () => (random() < 0.01 ? one(["de-CH", "ar", "en_US", [], ["fr", "de"]]) : one(LOCALES));
const CURRENCIES = words(
  "USD USD EUR EUR GBP JPY CHF CAD AUD INR CNY BRL MXN SEK NOK DKK KRW KWD BHD CLP HUF IDR PLN CZK ZAR NZD HKD SGD " +
    "TRY ILS VND XOF XAF XPF XCD RUB UAH THB TWD PHP NGN EGP ISK ITL ESP DEM FRF XXX BTC usd",
);
const ZONES = words(
  "UTC utc GMT Etc/GMT+5 America/New_York America/Los_Angeles America/Chicago America/Sao_Paulo America/St_Johns " +
    "America/Mexico_City America/Phoenix America/Indiana/Knox US/Eastern PST Europe/London Europe/Dublin Europe/Berlin " +
    "Europe/Paris Europe/Lisbon Europe/Moscow Europe/Istanbul Europe/Kyiv Asia/Tokyo Asia/Kolkata Asia/Kathmandu " +
    "Asia/Shanghai Asia/Dubai Asia/Singapore Australia/Sydney Australia/Lord_Howe Pacific/Auckland Pacific/Honolulu " +
    "Pacific/Apia Africa/Cairo Africa/Lagos Africa/Johannesburg Mars/Olympus",
);

function number() {
  const digits = () => Number(`${below(10 ** (1 + below(9)))}${one(["", "", "5"])}e${below(22) - 11}`);
  const edges = [0, 1, 1, 1.5, 2, 0.5, 0.01, 1.005, 2.5, 999.5, 999.9999, 1000, 1001, 1500, 9999, 99_950, 999_999, 1e6, 1.2e6];
  const rare = [1e9, 1e12, 1e15, 1e21, 1.5e300, 5e-324, NaN, Infinity];
  return one([1, 1, -1]) * one([digits, digits, digits, () => one(edges), () => one([...edges, ...rare])])();
}

function numberOptions() {
  const given = options({
    style: [0.7, words("currency currency currency percent decimal")],
    currency: [0.99, CURRENCIES],
    currencyDisplay: [0.3, words("symbol narrowSymbol code name")],
    currencySign: [0.2, words("accounting accounting standard")],
    notation: [0.3, words("compact compact compact standard")],
    compactDisplay: [0.4, words("short long")],
    minimumIntegerDigits: [0.1, upTo(1, 6)],
    minimumFractionDigits: [0.2, upTo(0, 3)],
    maximumFractionDigits: [0.3, [...upTo(0, 6), 20]],
    minimumSignificantDigits: [0.1, upTo(1, 4)],
    maximumSignificantDigits: [0.15, upTo(1, 8)],
    useGrouping: [0.2, [true, false, "always", "auto", "min2"]],
    signDisplay: [0.3, words("auto never always exceptZero negative")],
    roundingMode: [0.2, words("ceil floor expand trunc halfCeil halfFloor halfExpand halfTrunc halfEven")],
    roundingPriority: [0.1, words("auto morePrecision lessPrecision")],
    trailingZeroDisplay: [0.1, words("auto stripIfInteger")],
  });
  return random() < 0.01 ? { ...given, notation: "scientific" } : given;
}

function time() {
  const within = (from, to) => Date.UTC(from, 0) + below(Date.UTC(to, 0) - Date.UTC(from, 0));
  const recent = () => within(2005, 2026);
  const whole = () => Math.floor(recent() / 3.6e6) * 3.6e6;
  return one([recent, recent, recent, whole, whole, () => within(1970, 2026), () => within(...one([[1800, 1970], [2026, 2200], [-3000, 30_000]]))])();
}

function dateOptions() {
  const [numeric, text, styles] = [words("numeric 2-digit"), words("narrow short long"), words("full long medium short")];
  const [date, clock] = [one([0, 0.3, 0.9, 0.9]), one([0, 0, 0.3, 0.9])];
  const components = {
    weekday: [date / 3, text],
    era: [date / 15, text],
    year: [date, numeric],
    month: [date, [...numeric, ...text]],
    day: [date, numeric],
    dayPeriod: [clock / 8, text],
    hour: [clock, numeric],
    minute: [clock, numeric],
    second: [clock / 2, numeric],
    fractionalSecondDigits: [clock / 15, [1, 2, 3]],
    timeZoneName: [0.25, words("short short long long shortOffset longOffset")],
  };
  return options({
    ...(random() < 0.2 ? { dateStyle: [0.7, styles], timeStyle: [0.6, styles] } : components),
    hour12: [0.2, [true, false]],
    hourCycle: [0.15, words("h11 h12 h23 h24")],
    timeZone: [0.6, ZONES],
  });
}

function dateText() {
  const [year, month, day] = [one([1950 + below(80), 2024, below(100)]), 1 + below(12), 1 + below(31)];
  const pad = (value) => `${value}`.padStart(2, "0");
  const name = one(words("January feb Mar. APRIL Sept Oct December"));
  const date = one([
    `${year}-${pad(month)}-${pad(day)}`, `${year}-${pad(month)}-${pad(day)}`, `${year}-${month}-${day}`, `${year}/${month}/${day}`,
    `${year}-${pad(month)}`, `${year}`, `${month}/${day}/${year}`, `${day}.${month}.${year}`, `${name} ${day}, ${year}`,
    `Tue, ${day} ${name} ${year}`, `${day}-${name}-${year}`, `${name} ${year}`, `+00${year}-${pad(month)}-${pad(day)}`,
  ]);
  const clock = `${one([pad(below(25)), below(13)])}:${pad(below(61))}${one(["", ":07", ":59.5", ":00.123456", ":00.0000000001234"])}`;
  const zone = one(["", "", "", "Z", " PM", "am", " UTC", " GMT+0100 (Central)", "+05:30", "-0800", " EST", " +1", " CET"]);
  const text = one([date, date + one(["T", " ", ", "]) + clock + zone, date + one(["T", " "]) + clock + zone]);
  const at = below(text.length + 1);
  return random() < 0.3 ? text.slice(0, at) + one([..."-+:. ,()TZ0é/", "", ""]) + text.slice(at + below(2)) : text;
}

/** Often in the small hours of a day on which clocks change. */
const fields = () =>
  random() < 0.5
    ? [2024, ...one([[2, 10], [2, 31], [3, 7], [9, 6], [9, 27], [10, 3]]), below(4), below(60)]
    : [one([1850 + below(250), 99, -5, 200_000, NaN]), below(16) - 2, below(40) - 3, below(30), below(70), below(70), below(1100)].slice(0, 2 + below(6));

const FIELDS = words("FullYear Month Date Hours Minutes Seconds Milliseconds Year");
const local = (date) => [
  date.getTime(),
  ...[...FIELDS, "Day", "TimezoneOffset"].map((name) => date[`get${name}`]()),
  String(date),
];

const LETTERS = [..."aAbBeEéÉèñnNoOöÖäåzZßsæçc0129 -_.,'$あアかが漢字中国😀", "ch", "ll", "10", "e\u0301"];
const text = () => Array.from({ length: below(4) }, () => one(LETTERS)).join("");
const collatorOptions = () =>
  options({
    sensitivity: [0.4, words("base accent case variant")],
    numeric: [0.3, [true, false]],
    caseFirst: [0.2, words("upper lower false")],
    ignorePunctuation: [0.2, [true, false]],
  });

/** Node guesses some resolved options from its pattern's text, and reads the Spanish "de" as a day. */
function described(format, value, guessed) {
  const resolved = format.resolvedOptions();
  for (const name of words(guessed)) delete resolved[name];
  return [format.formatToParts(value), resolved];
}

/** Each makes its arguments, and then the call. */
const KINDS = {
  number: [() => [number(), locale(), numberOptions()], (value, ...rest) => value.toLocaleString(...rest)],
  numberFormat: [
    () => [one([number(), number(), `${number()}`, "12345678901234567890.125", 10n ** 22n + 7n]), locale(), numberOptions()],
    (value, ...rest) => described(new Intl.NumberFormat(...rest), value, "currencySign roundingPriority"),
  ],
  date: [
    () => [one(words("toLocaleString toLocaleDateString toLocaleTimeString")), time(), locale(), dateOptions()],
    (method, value, ...rest) => new Date(value)[method](...rest),
  ],
  dateFormat: [
    () => [time(), locale(), dateOptions()],
    (value, ...rest) => described(Intl.DateTimeFormat(...rest), value, "day hour minute second"),
  ],
  order: [
    () => [Array.from({ length: 12 }, text), locale(), collatorOptions()],
    (texts, ...rest) => [texts.toSorted((a, b) => a.localeCompare(b, ...rest)), new Intl.Collator(...rest).resolvedOptions()],
  ],
  parse: [() => [dateText()], (given) => [Date.parse(given), new Date(given).getTime()]],
  construct: [fields, (...given) => local(new Date(...given))],
  set: [
    () => [one([time(), time(), NaN]), one(FIELDS), below(70) - 5, ...(random() < 0.3 ? [below(12)] : [])],
    (value, name, ...given) => {
      const date = new Date(value);
      return [date[`set${name}`](...given), local(date)];
    },
  ],
};

/** Keys are sorted, and what JSON would lose is spelt out. */
const spell = (value) =>
  JSON.stringify(value, (_, it) => {
    if (typeof it === "bigint" || (typeof it === "number" && !Number.isFinite(it))) return `${it}`;
    return it?.constructor === Object ? Object.fromEntries(Object.entries(it).sort(([a], [b]) => (a < b ? -1 : 1))) : it;
  });

const results = [];
for (let round = 0; round < ROUNDS; round++) {
  for (const [kind, [make, call]] of Object.entries(KINDS)) {
    const given = make();
    try {
      results.push([kind, spell(given), spell(call(...given))]);
    } catch (error) {
      results.push([kind, spell(given), error.name]);
    }
  }
}
return results;
