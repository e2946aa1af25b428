// First questions, from the names and types of the columns alone.

const MAX_SUGGESTIONS = 4;
const GROUPS = "region category country segment product department channel status type state city group class team brand plan species genre weather kind".split(" ");
/** What is worth adding up, the likeliest first. Other numbers are averaged. */
const AMOUNTS = "revenue sales total amount cost profit spend quantity units count precipitation".split(" ");
const NO_MEASURE = /\b(lat|lon|lng|latitude|longitude|rank)\b/;
const NO_GROUP = /\b(name|email|phone|address|note|notes|comment|comments|description|text|title|url)\b/;

/** @type {(name: string) => string} */
const words = (name) => name.replace(/([\p{Ll}\d])(\p{Lu})/gu, "$1 $2").replaceAll("_", " ").toLowerCase();

/** @type {(table: Method & { columns: TableColumn[] }, isAlone: boolean) => string[]} */
function questionsOn({ name, columns }, isAlone) {
  /** @type {(type: string, best: string[], worst: RegExp) => string | undefined} */
  const pick = (type, best, worst) => {
    const names = columns.filter((it) => it.type === type && (type === "text" ? !/\b(id|key|code)$/.test(words(it.name)) : !it.is_identifier)).map((it) => it.name);
    return best.map((word) => names.find((it) => words(it).split(" ").includes(word))).find(Boolean) ?? names.find((it) => !worst.test(words(it)));
  };
  const measure = pick("number", AMOUNTS, NO_MEASURE);
  const group = pick("text", GROUPS, NO_GROUP);
  const period = columns.some((it) => it.type === "date") ? "month" : columns.some((it) => words(it.name) === "year") && "year";
  const where = isAlone ? "" : ` in ${words(name).trim()}`;
  const summed = measure && `${words(measure).split(" ").some((it) => AMOUNTS.includes(it)) ? (/^total/i.test(measure) ? "sum of" : "total") : "average"} ${measure}`;
  return [
    summed && group && `What is the ${summed} by ${group}${where}?`,
    period && (summed ? `Show the ${summed} for each ${period}${where}` : `How many rows are there in each ${period}${where}?`),
    measure && `Which 10 rows${where} have the highest ${measure}?`,
    group && `How many rows are there for each ${group}${where}?`,
    `How many values are missing in each column${where}?`,
  ].flatMap((it) => (it ? [it] : []));
}

/** The best of each table first, and the richest tables before the others. @type {(tables: (Method & { columns: TableColumn[] })[]) => string[]} */
export function suggestions(tables) {
  const each = tables.map((table) => questionsOn(table, tables.length === 1)).toSorted((a, b) => b.length - a.length);
  const rounds = Array.from({ length: MAX_SUGGESTIONS }, (_, round) => each.flatMap((questions) => questions.slice(round, round + 1)));
  return rounds.flat().slice(0, MAX_SUGGESTIONS);
}
