// What leaves the sandbox as a result.

// case: objects with a natural form
class Money { constructor(public cents: number) {} toJSON() { return `${this.cents}c`; } }
class Point { x = 1; get y() { return 2; } }
return [new Date(0), new Map<any, any>([["a", 1], [2, new Set([3])]]), new Uint8Array([1, 2]), new Money(5), new Point(), new URL("https://a.example")];
// gives: ["1970-01-01T00:00:00.000Z",{"2":[3],"a":1},[1,2],"5c",{"x":1},"https://a.example/"]

// case: an error as a value
return Object.assign(new TypeError("no"), { code: 7 }); // gives: {"code":7,"name":"TypeError","message":"no"}

// case: numbers
return [2 ** 31, -(2 ** 53), 1.5, -0, 1e21, 2n ** 63n, Object.groupBy([1], () => "k")];
// gives: [2147483648,-9007199254740992,1.5,0,1e+21,9223372036854775808,{"k":[1]}]

// case: null stays, undefined goes, and what is shared is no cycle
const shared = [1];
return { a: null, b: undefined, c: [shared, shared] }; // gives: {"a":null,"c":[[1],[1]]}

// case: what JSON lacks becomes null, with its path
return { mean: 0 / 0, rows: [{ "a b": -1 / 0 }, undefined], at: new Date("soon"), half: "ok😀".slice(0, 3) };
// gives: {"mean":null,"rows":[{"a b":null},null],"at":null,"half":"ok�"}
// warns: result.mean is NaN
// warns: result.rows[0]["a b"] is -Infinity
// warns: result.rows[1] is undefined
// warns: result.at is an invalid Date
// warns: result.half holds half of a character

// case: a timer that is left behind
setTimeout(() => {}, 60_000);
return 1; // gives: 1
// warns: before 1 timer(s) fired

// case: a cycle
const boss: any = { staff: [] };
boss.staff.push({ boss });
return boss; // fails: Value result.staff[0].boss refers back

// case: deep nesting
let deep: any = [];
for (let n = 0; n < 100_000; n++) deep = [deep];
return deep; // fails: Value nests more than 100 deep

// case: a promise
const lookup: any = async () => 1;
return { rows: [lookup()] }; // fails: Value result.rows[0] is a promise

// case: a function
return { total: () => 1 }; // fails: Value result.total is a function

// case: an iterator
return new Map([[1, 2]]).keys(); // fails: Value result is an iterator

// case: a BigInt that is too large
return [2n ** 64n]; // fails: Value result[0] is a BigInt beyond 64 bits

// case: keys of a Map that would merge
return new Map<any, any>([[1, "a"], ["1", "b"]]); // fails: Value two keys

// case: objects as keys of a Map
return { by: new Map([[{}, 1]]) }; // fails: Value result.by is a Map with objects

// case: a getter that throws
return { get a() {
  throw new Error("late"); // fails: Exception Error: late
} };
