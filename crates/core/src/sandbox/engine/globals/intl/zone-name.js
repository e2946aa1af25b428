// The text of `timeZoneName`.

/** @param {Host} host */
export default function (host) {
  /** @type {ReturnType<typeof import("./options.js").default>} */
  const { uncovered } = host.load("intl/options");
  /** @type {ReturnType<typeof import("./data.js").default>} */
  const { read } = host.load("intl/data");

  /** @type {(data: any, seconds: number, long: boolean) => string} */
  function fromOffset(data, seconds, long) {
    if (seconds === 0) return data.zero[long ? "long" : "short"];
    const size = Math.abs(seconds);
    const [hour, minute, second] = [Math.floor(size / 3600), Math.floor(size / 60) % 60, size % 60];
    return (seconds > 0 ? data.east : data.west)[second ? 2 : Number(long || minute > 0)]
      .replace("{hour}", `${hour}`.padStart(long ? 2 : 1, "0"))
      .replace("{minute}", `${minute}`.padStart(2, "0"))
      .replace("{second}", `${second}`.padStart(2, "0"));
  }

  /** @type {(locale: string, zone: ZoneNames, clock: Clock, style: string) => (time: number) => string} */
  const namer = (locale, zone, clock, style) => (time) => {
    const [data, seconds, long] = [read(`${locale} zones`), clock.offset(time) / 1000, style.startsWith("long")];
    if (style.endsWith("Offset")) return fromOffset(data, seconds, long);
    const at = zone.id === "UTC" ? 0 : time / 1000;
    const index = at < 253_402_000_000 ? zone.periods.findLast(([since]) => since <= at)?.[1][seconds] : undefined;
    if (index === undefined) {
      const what = `timeZoneName: "${style}" for ${zone.id} in the year ${clock.field(time, 0)}`;
      throw uncovered(what, 'use "shortOffset" or "longOffset"');
    }
    return data.names[index].split("|")[Number(long)] || fromOffset(data, seconds, long);
  };
  return namer;
}
