// Numbers, names and times as people write them.

/** @type {Map<string, Intl.NumberFormat>} */
const formats = new Map();

/** Decimal text keeps all its digits. @type {(number: number | string, options: Intl.NumberFormatOptions) => string} */
function formatted(number, options) {
  const key = JSON.stringify(options);
  const format = formats.get(key) ?? new Intl.NumberFormat(undefined, options);
  formats.set(key, format);
  return format.format(/** @type {number} */ (number));
}

/** @type {(cell: Cell, column: Column) => string} */
export function cellText(cell, { is_number: isNumber, is_label: isLabel, is_written: isWritten, decimals }) {
  if (cell === null) return "–";
  if (typeof cell === "boolean") return cell ? "Yes" : "No";
  if (!isNumber || isLabel || isWritten) return String(cell);
  if (typeof decimals === "number") return formatted(cell, { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
  const size = Math.abs(Number(cell));
  if (size > 0 && size < 1) return formatted(cell, { maximumSignificantDigits: 4, notation: size < 1e-6 ? "scientific" : "standard" });
  return formatted(cell, { minimumFractionDigits: 2, maximumFractionDigits: 2 });
}

/** @type {(column: Column) => boolean} */
export const isRounded = (column) => column.is_number && column.decimals === null;

/** @type {(digits: string) => string} */
export function exactly(digits) {
  const decimals = digits.split(".")[1]?.length ?? 0;
  return decimals > 20 ? digits : formatted(digits, { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
}

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(items: string[]) => string} */
export const listed = (items) => new Intl.ListFormat("en-GB").format(items);

/** @type {(text: string) => string} */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** With a capital, unless it begins with a name such as that of a file or a method. @type {(text: string) => string} */
export const sentence = (text) => (/^(?!standin )[a-z]+ /.test(text) ? capitalised(text) : text);

/** `totalRevenue` as "total revenue". What is not written like a variable may be data, and stays. @type {(name: string) => string} */
export function inWords(name) {
  if (!/^[a-z]{2,}(?:[A-Z][a-z]+|_[a-z]+|_?\d+(?!\d))*$/.test(name)) return name;
  return name.replace(/_?([A-Z]|\d+)|_/g, (_, start = "") => ` ${start.toLowerCase()}`);
}

/** @type {(name: string) => string} */
export const heading = (name) =>
  name
    .split(" › ")
    .map((part) => (/^[a-z]{2}\w*$/.test(part) ? capitalised(inWords(part)) : part))
    .join(" › ");

/** @type {(time: string) => string} */
export const when = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** Whether spreadsheets here expect semicolons between cells. @type {() => boolean} */
export const hasDecimalComma = () => (1.5).toLocaleString().includes(",");

/** What this page offers for a remedy. The others need whoever runs the server. @type {Record<string, string>} */
const REMEDIES = {
  raise_and_resume: "running it again would repeat its writes, so have this server's limit raised, and press Carry on",
  list_runs: "Runs lists them",
  show_run: "",
  decide: "press Approve or Deny",
  resume: "press Carry on",
  resolve: "then say so below",
  show_types: "Data lists them",
};

/** @type {(error: Failure) => string} */
export function errorText({ message, problem = message, remedy, line }) {
  const advice = remedy && REMEDIES[remedy.action];
  const text = advice === undefined ? message : [problem, advice].filter(Boolean).join("; ");
  return line ? `Line ${line}: ${text}` : sentence(text);
}
