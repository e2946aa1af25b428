const folders: Record<string, string> = {
  pdf: "documents",
  docx: "documents",
  txt: "documents",
  csv: "tables",
  xlsx: "tables",
  jpg: "pictures",
  png: "pictures",
};
const files = await api.files.list();
const taken = new Set(files.map((file) => file.path));
const counts: Record<string, number> = {};
const left: string[] = [];
for (const { path } of files.filter((file) => !file.path.includes("/"))) {
  const folder = folders[path.split(".").pop()?.toLowerCase() ?? ""] ?? "other";
  let target = `${folder}/${path}`;
  for (let copy = 2; taken.has(target); copy++) target = `${folder}/${copy} ${path}`;
  try {
    await api.files.move(path, target);
    taken.add(target);
    counts[folder] = (counts[folder] ?? 0) + 1;
  } catch (error) {
    // Such as a link, or a file that someone has just changed.
    left.push((error as Error).message);
  }
}
return { counts, left };
