// A time as `Date.prototype.toString` writes it.

const WEEKDAYS = "Sun Mon Tue Wed Thu Fri Sat".split(" ");
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

/** @param {number} value */
const pad = (value, width = 2) => String(Math.trunc(Math.abs(value))).padStart(width, "0");

/** @param {Host} host */
export default function (host) {
  /** @type {DateNatives} */
  const natives = host.load("date/natives");
  const clock = /** @type {Clock} */ (natives.zone(natives.name));
  const titles = natives.names(natives.name)?.titles ?? [natives.name];

  /** @param {number} time */
  function toDateString(time) {
    const [year, month, day, weekday] = clock.fields(time);
    return `${WEEKDAYS[weekday]} ${MONTHS[month]} ${pad(day)} ${year < 0 ? "-" : ""}${pad(year, 4)}`;
  }

  /** @param {number} time */
  function toTimeString(time) {
    const [, , , , hour, minute, second] = clock.fields(time);
    const minutes = Math.trunc(clock.offset(time) / 60_000);
    const offset = (minutes < 0 ? "-" : "+") + pad(minutes / 60) + pad(minutes % 60);
    return `${pad(hour)}:${pad(minute)}:${pad(second)} GMT${offset} (${titles[clock.summer(time)] ?? titles[0]})`;
  }

  /** @param {number} time */
  const toString = (time) => `${toDateString(time)} ${toTimeString(time)}`;
  return { toString, toDateString, toTimeString };
}
