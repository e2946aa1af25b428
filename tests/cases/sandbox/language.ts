// Node gives the same for each of these.

// case: syntax that only TypeScript has
enum Step { One = 1, Two }
const enum Word { Hi = "hi" }
abstract class Base { protected abstract by: number; twice = 2; }
class Counter extends Base { constructor(protected readonly by: number) { super(); } of(n: number) { return n * this.by * this.twice; } }
namespace Units { export const kilo = 1000; }
return [new Counter(Step.Two).of(<number>3), Step[1], Word.Hi, Units.kilo satisfies number]; // gives: [12,"One","hi",1000]

// case: timers fire by their delays, after promises
const order: unknown[] = [];
setTimeout(() => order.push("late"), 30);
setTimeout((word) => order.push(word), 0, "soon");
clearTimeout(setTimeout(() => order.push("never"), 1));
queueMicrotask(() => order.push("task"));
await new Promise((done) => setTimeout(done, 60));
return order; // gives: ["task","soon","late"]

// case: an interval until it is cleared
let ticks = 0;
await new Promise((done) => { const id = setInterval(() => { if (++ticks === 3) done(clearInterval(id)); }, 2); });
return ticks; // gives: 3

// case: a rejection that is handled late
const failed = Promise.reject(new Error("x"));
await null;
try { await failed; } catch (error) { return error.message; } // gives: "x"

// case: console
const loop: any = { n: -0, text: "it's", list: [1n, undefined] };
console.log("a", 1, loop, null);
console.warn(new Map([["k", new Set([1])]]), new Date(0), /a/g, new Uint8Array(2));
console.info("%s has %d%%", "tea", 5, "more");
class Point { x = 1; "a-b" = {}; }
console.group("in");
console.log(new Point(), [], function named() {});
// logs: a 1 { n: -0, text: "it's", list: [ 1n, undefined ] } null
// logs: Map(1) { 'k' => Set(1) { 1 } } 1970-01-01T00:00:00.000Z /a/g Uint8Array(2) [ 0, 0 ]
// logs: tea has 5% more
// logs: in
// logs:   Point { x: 1, 'a-b': {} } [] [Function: named]
return 1; // gives: 1

// case: console.table
console.table([{ name: "tea", n: 10 }, { name: "coffee" }]);
// logs: ┌─────────┬──────────┬────┐
// logs: │ (index) │ name     │ n  │
// logs: ├─────────┼──────────┼────┤
// logs: │ 0       │ 'tea'    │ 10 │
// logs: │ 1       │ 'coffee' │    │
// logs: └─────────┴──────────┴────┘
return 1; // gives: 1

// case: structuredClone
const a: any = { at: new Date(5), by: new Map([[1, [2]]]), bytes: new Uint8Array([7]), error: new RangeError("r"), holes: [1, , 3] };
a.self = a;
const b = structuredClone(a);
let refused = "";
try { structuredClone({ f() {} }); } catch (error) { refused = error.name; }
return [b.self === b, b.by !== a.by, b.by.get(1), +b.at, b.bytes[0], b.error instanceof RangeError, 1 in b.holes, refused];
// gives: [true,true,[2],5,7,true,false,"DataCloneError"]

// case: URL
const url = new URL("../c d?q=x+y&q=%C3%A9#top", "https://user@Bücher.example:443/a/b/");
const parts = [url.href, url.origin, url.port, url.pathname, url.searchParams.getAll("q")];
url.searchParams.set("q", "a&b");
url.port = "8080";
url.hash = "";
return [...parts, `${url}`, URL.canParse("nope"), JSON.stringify({ url }).length];
// gives: ["https://user@xn--bcher-kva.example/a/c%20d?q=x+y&q=%C3%A9#top","https://xn--bcher-kva.example","","/a/c%20d",["x y","é"],
// gives: "https://user@xn--bcher-kva.example:8080/a/c%20d?q=a%26b",false,65]

// case: URLSearchParams
const params = new URLSearchParams({ b: "1 2", a: "é=" });
params.append("b", "3");
params.sort();
params.delete("b", "3");
return [params.toString(), Object.fromEntries(params), params.size, params.get("c"), [...new URLSearchParams("?x&y=a=b%")]];
// gives: ["a=%C3%A9%3D&b=1+2",{"a":"é=","b":"1 2"},2,null,[["x",""],["y","a=b%"]]]

// case: text and bytes
const bytes = new TextEncoder().encode("é\ud800");
let refused = "";
try { new TextDecoder("utf-8", { fatal: true }).decode(bytes.subarray(0, 1)); } catch (error) { refused = error.name; }
const latin = new TextDecoder("latin1").decode(new Uint8Array([233]));
return [[...bytes], new TextDecoder().decode(bytes.buffer).length, latin, refused, btoa("é1a2"), atob("6T Fh Mg=="), btoa("ab")];
// gives: [[195,169,239,191,189],2,"é","TypeError","6TFhMg==","é1a2","YWI="]

// case: ids and chance
const [a, b, n] = [crypto.randomUUID(), crypto.randomUUID(), Math.random()];
return [/^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/.test(a), a === b, n >= 0 && n < 1]; // gives: [true,false,true]

// case: a clock that moves
const [start, before] = [Date.now(), performance.now()];
await new Promise((done) => setTimeout(done, 20));
return [Date.now() - start >= 15, performance.now() > before]; // gives: [true,true]

// case: text that an engine might mangle
return ["a\0b".length, `é${"😀"}\u2028`.length, JSON.parse('{"__proto__":1}')]; // gives: [3,4,{"__proto__":1}]

// case: a few thousand calls deep
const sum = (n: number): number => (n ? n + sum(n - 1) : 0);
return sum(3000); // gives: 4501500

// case: built-ins that are given a long list as their arguments
const long = Array.from({ length: 70_000 }, (_, index) => index);
const pushed = [-1], unshifted = [-1], spliced = [-1, -2, -3];
const lengths = [pushed.push(...long), unshifted.unshift(...long), spliced.splice(1, 1, ...long)];
return [
  Math.max(-1, ...long), Math.min.apply(null, long), Math.max(...long, NaN) > 0, lengths,
  [pushed[70_000], unshifted[69_999], unshifted[70_000], spliced[70_000], spliced[70_001]],
  String.fromCharCode(...long.map(() => 97)).length,
]; // gives: [69999,0,false,[70001,70001,[-2]],[69999,69999,-1,69999,-3],70000]

// case: a long list of arrays or of objects, joined by one call
const arrays = Array.from({ length: 70_000 }, (_, index) => (index % 9999 ? index : [[index]]));
const objects = Array.from({ length: 70_000 }, (_, index) => (index % 9999 ? null : { [index % 2]: index }));
return [([] as unknown[]).concat(...arrays)[69_993], Object.assign({}, ...objects)]; // gives: [[69993],{"0":59994,"1":69993}]

// case: a script's own method with the name of a built-in
const stack = { items: [0], push(...more: number[]) { return this.items.concat(...more); } };
return stack.push(...[1, 2], 3); // gives: [0,1,2,3]

// case: a long list is spread however the built-in is reached
const long = Array.from({ length: 70_000 }, (_, index) => index);
const groups = new Map([["a", [1]]]);
const { max } = Math;
return [
  groups.get("a")?.push(...long), groups.get("b")?.push(...long).toFixed() ?? "none",
  (long.length ? Math.min : Math.max)(...long), max(...long), Math["max"](...long),
]; // gives: [70001,"none",0,69999,69999]

// case: a script's own apply gets all of its arguments
const rules = { max: { apply: (a: number, b: number, c: number) => a + b + c } };
return rules.max.apply(1, 2, 3); // gives: 6
