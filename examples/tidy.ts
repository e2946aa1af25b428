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
for (const { path } of files.filter((file) => !file.path.includes("/"))) {
  const folder = folders[path.split(".").pop()?.toLowerCase() ?? ""] ?? "other";
  let target = `${folder}/${path}`;
  for (let copy = 2; taken.has(target); copy++) target = `${folder}/${copy} ${path}`;
  await api.files.move(path, target);
  taken.add(target);
  counts[folder] = (counts[folder] ?? 0) + 1;
}
return counts;
