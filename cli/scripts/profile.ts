// What is in one table. It reads each row once, and keeps none.

interface Profile {
  filled: number;
  min: string | number | null;
  max: string | number | null;
  counts: Map<unknown, number>;
  hasMore: boolean;
}

const MAX_DISTINCT = 10_000;
const MAX_COLUMNS = 2000;

export default async function ({ method, shown }: { method: string; shown: number }): Promise<unknown> {
  const read = method.split(".").reduce((group: any, name: string) => group[name], api);
  const profiles = new Map<string, Profile>();
  let rows = 0;
  for await (const item of read()) {
    const row = typeof item === "object" && item !== null && !Array.isArray(item) ? item : { value: item };
    rows++;
    for (const name in row) {
      let profile = profiles.get(name);
      if (!profile) {
        if (profiles.size >= MAX_COLUMNS) continue;
        profile = { filled: 0, min: null, max: null, counts: new Map(), hasMore: false };
        profiles.set(name, profile);
      }
      let value = row[name];
      if (value === null) continue;
      profile.filled++;
      if (typeof value === "object") value = JSON.stringify(value);
      else if (typeof value !== "boolean") {
        if (profile.min === null || value < profile.min) profile.min = value;
        if (profile.max === null || value > profile.max) profile.max = value;
      }
      const count = profile.counts.get(value);
      if (count !== undefined) profile.counts.set(value, count + 1);
      else if (profile.counts.size < MAX_DISTINCT) profile.counts.set(value, 1);
      else profile.hasMore = true;
    }
  }
  const columns = [...profiles].map(([name, { filled, min, max, counts, hasMore }]) => {
    const commonest = [...counts].sort((one, other) => other[1] - one[1]).slice(0, shown);
    return {
      name,
      nulls: rows - filled,
      distinct: counts.size,
      has_more: hasMore,
      min,
      max,
      commonest: commonest.map(([value, count]) => ({ value, count })),
    };
  });
  return { method, rows, columns };
}
