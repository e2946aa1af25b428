// Each fails at its marked line, under a time limit of 1 s and 32 MB of memory.

// case: after types, an enum and an await
interface A {
  a: 1;
}
enum E { X, Y }
const a: any = await null;
return [1, 2]
  .map((n) =>
    a.b); // fails: Exception cannot read property 'b' of null

// case: a throw of what is no error
await 0;
function check(n: number) {
  throw { code: n }; // fails: Exception { code: 7 }
}
check(7);

// case: a rejection that nothing awaits
async function later() {
  await 0;
  throw new Error("lost"); // fails: Exception nothing awaited
}
later();
return 1;

// case: a rejection with text
Promise.reject("no"); // fails: Exception no
return 1;

// case: a throw in a timer
setTimeout(() => { throw new Error("tick"); }); // fails: Exception tick
await new Promise((done) => setTimeout(done, 50));

// case: inside a built-in
const text = "{";
JSON.parse(text); // fails: Exception SyntaxError

// case: a pattern that only the engine refuses
const a = 1;
return /(?<a>.)(?<a>.)\k<b>/.test("x"); // fails: Syntax SyntaxError

// case: a promise that never settles, with no line
await new Promise(() => {}); // fails: Exception never finish

// case: no way out
const all = globalThis as any;
const found = ["fetch", "require", "process", "std", "os", "eval", "WebAssembly", "host"].filter((name) => name in all);
throw new Error(`found ${found.length}`); // fails: Exception found 0

// case: a busy loop that catches, with no line
for (;;) { try { while (true) {} } catch {} } // fails: Limit Limits::time

// case: busy loops in promises' executors, with no line
for (;;) { try { new Promise(() => { while (true) {} }); } catch {} } // fails: Limit Limits::time

// case: a loop over a heavy built-in, with no line
const big = Array(300_000).fill("text"); for (;;) { try { JSON.stringify(big); } catch {} } // fails: Limit Limits::time

// case: endless awaits, with no line
for (;;) await 0; // fails: Limit Limits::time

// case: a long sleep, with no line
await new Promise((done) => setTimeout(done, 1e9)); // fails: Limit Limits::time

// case: memory, though it is caught, with no line
try { const all = []; for (;;) all.push({ n: all.length }); } catch { return 1; } // fails: Limit Limits::memory

// case: a small graph that unfolds, with no line
let tree: any = 1; for (let n = 0; n < 60; n++) tree = [tree, tree]; return tree; // fails: Limit Limits::memory

// case: recursion
const deeper = (n: number): number => deeper(n + 1) + 1; return deeper(0); // fails: Limit Limits::stack

// case: logs, though it is caught
for (;;) { try { console.log("x".repeat(100_000)); } catch {} } // fails: Limit Limits::log_size
