// Every shape means the same.

// case: a last expression
const n = await 20;
n + 1 // gives: 21

// case: a last expression before hoisted functions and types
twice(21); // gives: 42
function twice(n: Count) { return n * 2; }
type Count = number;

// case: an early return and a last expression
if (Math.random() > 2) return 0;
"last"; // gives: "last"

// case: a default function
export default async function () { return 1; } // gives: 1

// case: a named default function that takes the api
export default function answer(api) { return typeof api; } // gives: "object"

// case: a default name
const solve = async () => 2;
export default solve; // gives: 2

// case: a default value
export default { a: await 3 }; // gives: {"a":3}

// case: a default function that is also called
let runs = 0;
export default function main() { return ++runs; }
main(); // gives: 1

// case: a bare arrow
async () => 4 // gives: 4

// case: a main that is never called, with a helper below it
export async function main() { return helper(); } // gives: 5
function helper() { return 5; }

// case: a main that is never called, with a statement after it
const main = () => 6; // gives: 6
console.log("set up"); // logs: set up

// case: one function of any name
async function countOrders(): Promise<number> { return 7; } // gives: 7

// case: a main that is called and not awaited
let runs = 0;
async function main() { await 0; return ++runs; }
void main(); // gives: 1

// case: a main whose result is logged
async function main() { return 8; }
main().then((n) => console.log(n)); // gives: null
// logs: 8

// case: a function that is called on the spot
(async function () { return 9; })(); // gives: 9

// case: a fence
```typescript
return "```"; // gives: "```"
```

// case: types from elsewhere, and an empty export
import type { A } from "./api";
import { type B } from "./api";
export type C = A | B;
export const ten = 10;
export {};
ten // gives: 10

// case: nothing
const unused = 1; // gives: null
