/** For a result of type `any`: its list, whether that is the result itself, its only array field, or its lines. */
export function toArray(value: any): any[] {
  if (value === null || value === undefined) return [];
  if (Array.isArray(value)) return value;
  if (typeof value === "string") return value.split(/\r?\n/).filter((line) => line !== "");
  const lists = typeof value === "object" ? Object.values(value).filter(Array.isArray) : [];
  return lists.length === 1 ? lists[0] : [value];
}

/** What is at a path such as "user.emails[0]", or `fallback`. */
export function getPath(value: any, path: string, fallback?: any): any {
  const steps = path.split(/[.[\]]/).filter((step) => step !== "");
  return steps.reduce((inner, step) => inner?.[step], value) ?? fallback;
}

/** Any result as text. */
export function textOf(value: any): string {
  if (value === null || value === undefined) return "";
  if (Array.isArray(value)) return value.map(textOf).join("\n");
  const text = typeof value === "object" ? (value.text ?? value.content) : value;
  return typeof text === "string" ? text : JSON.stringify(value);
}
