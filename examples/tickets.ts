const sorted: Record<string, string[]> = { billing: [], delivery: [], login: [] };
for (const { path } of await api.files.list("inbox")) {
  const [name, text] = [path.slice(path.lastIndexOf("/") + 1), await api.files.read(path)];
  const topic = await api.ai.classify(text, Object.keys(sorted));
  await api.files.move(path, `${topic}/${name}`);
  sorted[topic].push(`- ${name}\n`);
}
const parts = Object.entries(sorted).map(([topic, lines]) => `# ${topic}\n${lines.join("")}`);
await api.files.write("report.md", parts.join("\n"));
