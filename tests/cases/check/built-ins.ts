// What the sandbox has, by the text that comes before each name.
const legacy = /^(__|constructor$|anchor$|big$|blink$|bold$|fixed$|font|italics$|link$|small$|strike$|sub$|sup$|compile$)/;
const own = (it: any) => Object.getOwnPropertyNames(it).filter((name) => !legacy.test(name));
const methods = (it: any) => own(Object.getPrototypeOf(it));
return {
  "": own(globalThis),
  "Array.": own(Array),
  "console.": own(console),
  "Date.": own(Date),
  "Decimal.": own(Decimal),
  "new Decimal(1).": Object.getOwnPropertyNames(Object.getPrototypeOf(new Decimal(1))),
  "Intl.": own(Intl),
  "new Intl.Collator().": methods(new Intl.Collator()),
  "new Intl.NumberFormat().": methods(new Intl.NumberFormat()),
  "JSON.": own(JSON),
  "Map.": own(Map),
  "Math.": own(Math),
  "Number.": own(Number),
  "Object.": own(Object),
  "Promise.": own(Promise),
  "String.": own(String),
  "'a'.": methods("a"),
  "(1).": methods(1),
  "[1].": methods([]),
  "/a/.": methods(/a/),
  "new Date().": methods(new Date()),
  "new Map().": methods(new Map()),
  "new Set().": methods(new Set()),
  "[1].values().": methods(Object.getPrototypeOf([].values())),
};
