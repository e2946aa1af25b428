// standin script, format 1
// uses: find(args?: { continue?: string; }): Promise<any> #811c9dc5
// uses: upload(args?: { body?: { file?: string; }; }): Promise<any> #811c9dc5
// reads: find {"result":"any","arguments.args":"object | undefined","arguments.args.continue":"string | undefined"}
// reads: upload {"result":"any","arguments.args":"object | undefined","arguments.args.body":"object | undefined","arguments.args.body.file":"string | undefined"}

await api.find({ continue: "a" });
await api.upload({ body: { file: btoa("a") } });
