// The stretches of a request that are a value of a column of names, or a capitalised word of one.

const WORD = /[\p{L}\p{M}\p{N}]+/gu;
/** A request mostly means the date by these. */
const MONTH = /^(april|may|june|july|august|march|jan|mar)$/;

const plain = (text: string): string => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replaceAll("ł", "l").replaceAll("ø", "o").replaceAll("ß", "ss");

export default async function ({ request, method, columns }: { request: string; method: string; columns: string[] }): Promise<string[]> {
  const read = method.split(".").reduce((group: any, name: string) => group[name], api);
  const words = [...request.matchAll(WORD)].map((found, place) => ({
    start: found.index,
    end: found.index + found[0].length,
    plain: plain(found[0]),
    isCapitalised: place > 0 && /^\p{Lu}\p{L}\p{L}/u.test(found[0]) && !MONTH.test(plain(found[0])),
    isName: false,
  }));
  const asked = new Set(words.map((word) => word.plain));
  const seen = new Set<unknown>();
  const stretches: string[] = [];
  for await (const row of read()) {
    for (const column of columns) {
      const value = row[column];
      if (typeof value !== "string" || value.length < 2 || value.length > 100 || seen.has(value)) continue;
      if (seen.size < 100_000) seen.add(value);
      // Some languages put no space around a name.
      if (value.charCodeAt(0) >= 0x2e80 && request.includes(value)) stretches.push(value);
      const parts: string[] = plain(value).match(WORD) ?? [];
      if (!parts.some((part) => asked.has(part))) continue;
      words.forEach((word, place) => {
        word.isName ||= word.isCapitalised && parts.includes(word.plain);
        // "Quill, Tomasz" is "Tomasz Quill".
        const stretch = words.slice(place, place + parts.length);
        const isWhole = value.length > 2 && !MONTH.test(plain(value)) && parts.every((part) => stretch.some((it) => it.plain === part));
        if (isWhole) stretch.forEach((it) => (it.isName = true));
      });
    }
  }
  let start = -1;
  words.forEach((word, place) => {
    if (!word.isName) return;
    if (start < 0) start = word.start;
    const next = words[place + 1];
    if (next?.isName && /^[ '’.-]{1,2}$/.test(request.slice(word.end, next.start))) return;
    stretches.push(request.slice(start, word.end));
    start = -1;
  });
  return stretches;
}
