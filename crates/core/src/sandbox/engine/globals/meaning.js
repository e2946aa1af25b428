// `means`, and the functions that stand in for a script's text tests (see `script/watched/`).
//
// Each gives what the script's own test would, unless the glossary says more. A test asks the host
// about a value once, and after that only counts it. These run for every row, where one more call
// costs as much as the test itself, so the commonest repeat those few lines. `benches/speed/watch.rs` times them.

/** The longest list of alternatives that is watched. A longer one is a table, and no guess. */
const MAX_LIST = 32;
/** Texts that are remembered not to be the script's own. */
const MAX_IGNORED = 1000;
/** Entries of a collection that a search for a term is tried on. */
const MAX_ENTRIES = 5000;
/** A longer text is not kept here, since a streamed table would pile up. */
const MAX_LENGTH = 200;

/**
 * @typedef {object} Test
 * @property {number} id
 * @property {unknown[]} terms
 * @property {Map<unknown, Tally>} seen
 * @property {boolean} isFull whether the host wants no more values that fail
 * @property {boolean} isClosed whether it wants none that pass either
 * @property {unknown} [collection] the list or set that its terms last came from
 * @property {boolean} decides whether the host may pass a value that the script's code does not
 */

/** @param {Host} host */
export default function (host) {
  /** For what is no term, or one too many. @type {Test} */
  const UNWATCHED = { id: -1, terms: [], seen: new Map(), isFull: true, isClosed: true, decides: false };

  /**
   * @param {Relation} relation
   * @param {unknown[]} terms
   * @returns {Test}
   */
  function open(relation, terms) {
    const opened = host.openTest(relation, terms.map(String));
    return opened ? { id: opened[0], terms, seen: new Map(), isFull: false, isClosed: false, decides: opened[1] === 1 } : UNWATCHED;
  }

  /**
   * The tests of one relation, by their term.
   * @param {Relation} relation
   */
  function tests(relation) {
    /** @type {Map<unknown, Test>} */
    const known = new Map();
    let ignored = 0;
    /** @param {unknown} term */
    const add = (term) => {
      const test = open(relation, [term]);
      if (test === UNWATCHED && ++ignored % MAX_IGNORED === 0) known.forEach((it, key) => it === UNWATCHED && known.delete(key));
      known.set(term, test);
      return test;
    };
    return { known, add };
  }

  /**
   * Notes a value that is new to a test, and gives the index of the term that it counts as.
   * @param {Test} test
   * @param {unknown} value
   * @param {number} found the same by the script's own code, or -1
   */
  function meet(test, value, found) {
    const kind = typeof value;
    if ((found < 0 ? test.isFull : test.isClosed) || (kind !== "string" && kind !== "number" && kind !== "boolean")) return found;
    const text = String(value);
    const tally = { found, passes: false, count: 1 };
    const room = host.meet(test.id, text, tally);
    tally.passes = tally.found >= 0;
    if (room === "kept" && text.length <= MAX_LENGTH) test.seen.set(value, tally);
    if (room !== "kept" && !test.decides) Object.assign(test, { isFull: true, isClosed: room === "none" });
    return tally.found;
  }

  /**
   * @param {Test} test
   * @param {unknown} value
   * @param {number} found
   */
  function note(test, value, found) {
    const tally = test.seen.get(value);
    if (tally === undefined) return meet(test, value, found);
    ++tally.count;
    return tally.found;
  }

  const { known: equalities, add: addEquality } = tests("equals");
  /** @param {unknown} term */
  const newEquality = (term) => (typeof term === "string" ? addEquality(term) : UNWATCHED);
  /** @type {(value: unknown, term: unknown) => boolean} */
  const equals = (value, term) => {
    const test = equalities.get(term) || newEquality(term);
    if (test.isFull && value !== term) return false;
    const tally = test.seen.get(value);
    if (!tally) return meet(test, value, value === term ? 0 : -1) === 0;
    ++tally.count;
    return tally.passes;
  };

  /** @param {unknown} text */
  const isTerm = (text) => (equalities.get(text) || newEquality(text)) !== UNWATCHED;

  /** @type {(left: unknown, right: unknown) => boolean} */
  const equalsEither = (left, right) => (isTerm(right) ? equals(left, right) : equals(right, left));

  /** The tests of lists, by their first term. @type {Map<unknown, { terms: unknown[], test: Test }[]>} */
  const lists = new Map();
  /** @param {unknown[]} terms */
  function testOfList(terms) {
    if (terms.length > MAX_LIST) return UNWATCHED;
    const alike = lists.get(terms[0]) ?? [];
    candidates: for (let at = 0; at < alike.length; at++) {
      const known = alike[at].terms;
      if (known.length !== terms.length) continue;
      for (let index = 1; index < known.length; index++) if (known[index] !== terms[index]) continue candidates;
      return alike[at].test;
    }
    if (lists.size >= MAX_IGNORED || alike.length >= MAX_LIST) return UNWATCHED;
    const test = terms.every((term) => typeof term === "string") ? open("equals", [...terms]) : UNWATCHED;
    lists.set(terms[0], [...alike, { terms: [...terms], test }]);
    return test;
  }

  /** The size of each set when it was last looked at, and its test. @type {WeakMap<object, [number, Test]>} */
  const sets = new WeakMap();
  /** @param {Set<unknown> | Map<unknown, unknown>} set */
  function testOfSet(set) {
    let known = sets.get(set);
    if (known?.[0] !== set.size) sets.set(set, (known = [set.size, set.size <= MAX_LIST ? testOfList([...set.keys()]) : UNWATCHED]));
    return known[1];
  }

  /** The tests of lists and sets that are used again and again, as against those made for one row. @type {WeakMap<object, Test>} */
  const lasting = new WeakMap();
  /** The cases of each `switch`, and the keys of each object that is looked up, by their JSON. @type {Map<string, string[]>} */
  const spelt = new Map();

  /** The last search of each large collection, which is not repeated. @type {WeakMap<object, Map<string, unknown[]>>} */
  const searched = new WeakMap();
  /**
   * The entries of a collection of data that count as a term.
   * @param {any} collection
   * @param {string} term
   */
  function entriesThatAre(collection, term) {
    const isList = Array.isArray(collection);
    const isKeyed = isPlainSet(collection);
    /** @type {(entry: any) => boolean} */
    const has = (entry) => (isList ? collection.includes(entry) : isKeyed ? collection.has(entry) : Object.hasOwn(collection, entry));
    const earlier = searched.get(collection)?.get(term);
    if (earlier) {
      if (!earlier.includes(term) && has(term) && equals(term, term)) earlier.push(term);
      return earlier.filter(has);
    }
    const found = new Set();
    let tried = 0;
    for (const entry of isList ? collection : isKeyed ? collection.keys() : Object.keys(collection)) {
      if (equals(entry, term)) found.add(entry);
      if (++tried === MAX_ENTRIES) break;
    }
    if (tried === MAX_ENTRIES && has(term) && equals(term, term)) found.add(term);
    if (tried > MAX_LIST) searched.set(collection, (searched.get(collection) ?? new Map()).set(term, [...found]));
    return [...found];
  }

  /**
   * The key under which a Map or an object of data has a term.
   * @param {any} collection
   * @param {unknown} key
   */
  function keyIn(collection, key) {
    if (typeof collection !== "object" || collection === null || !isTerm(key)) return key;
    const found = entriesThatAre(collection, /** @type {string} */ (key));
    if (found.length > 1) host.warnOfKeys(String(key));
    return found.length === 0 || found.includes(key) ? key : found[0];
  }

  /**
   * What to look up in a collection in place of `sought`. It differs only where the glossary says so.
   * @param {any} collection
   * @param {unknown} sought
   * @param {boolean} holdsTerms
   * @param {boolean} isOwn whether `sought` can be a term
   * @param {boolean} isThere whether the collection has `sought` itself
   */
  function entryFor(collection, sought, holdsTerms, isOwn, isThere) {
    const isList = Array.isArray(collection);
    if (holdsTerms) {
      const test = isList ? testOfList(collection) : testOfSet(collection);
      if (test.collection === collection && (isList ? collection.length : collection.size) > 0) lasting.set(collection, test);
      test.collection = collection;
      if (test !== UNWATCHED) {
        const found = note(test, sought, test.terms.indexOf(sought));
        return isThere || found < 0 ? sought : test.terms[found];
      }
    }
    if (!isOwn || !isTerm(sought)) return sought;
    const found = entriesThatAre(collection, /** @type {string} */ (sought));
    return isThere || found.length === 0 ? sought : found[0];
  }

  const numbers = tests("number");
  const patterns = tests("pattern");
  /** The pattern that was tried last, since `source` is slow to read. @type {unknown} */
  let lastPattern;
  let testOfLastPattern = UNWATCHED;
  /**
   * Whether the glossary passes a value that a regular expression did not.
   * @param {unknown} pattern
   * @param {unknown} value
   * @param {boolean} passes
   */
  function isMeant(pattern, value, passes) {
    if (pattern !== lastPattern) {
      if (!(pattern instanceof RegExp)) return false;
      const { source } = pattern;
      testOfLastPattern = patterns.known.get(source) || patterns.add(source);
      lastPattern = pattern;
    }
    const test = testOfLastPattern;
    if (test.isFull && !passes) return false;
    const tally = test.seen.get(value);
    if (!tally) return meet(test, value, passes ? 0 : -1) >= 0 && test.decides && !passes;
    ++tally.count;
    return test.decides && !passes && tally.passes;
  }

  /** @type {(value: unknown) => boolean} */
  const isPlainSet = (value) => value instanceof Set || value instanceof Map;
  /** A match in which each group has the whole text. @type {(pattern: RegExp, text: unknown) => unknown} */
  const wholeMatch = (pattern, text) => {
    const empty = /** @type {RegExpExecArray} */ (new RegExp(`${pattern.source}|`, pattern.flags).exec(""));
    for (const name in empty.groups) empty.groups[name] = String(text);
    return Object.assign(empty.fill(String(text)), { input: String(text) });
  };

  /**
   * `holdsTerms` and `isOwn` say whether the receiver and the argument can be the script's own texts.
   * @typedef {(receiver: any, argument: any, holdsTerms: boolean, isOwn: boolean, isOptional: boolean) => any} Method
   */

  /**
   * A method of texts. `ofOther` takes any other receiver or argument.
   * @param {"includes" | "startsWith" | "endsWith"} name
   * @param {Method} ofOther
   * @returns {Method}
   */
  function search(name, ofOther = (text, part, _, __, isOptional) => (isOptional && text == null ? undefined : text[name](part))) {
    const { known, add } = tests(name === "includes" ? "contains" : name);
    return (text, part, holdsTerms, isOwn, isOptional) => {
      const test = isOwn && known.get(part);
      const tally = test && test.seen.get(text);
      if (tally) {
        ++tally.count;
        return tally.passes;
      }
      if (!isOwn || typeof text !== "string" || (!test && typeof part !== "string")) return ofOther(text, part, holdsTerms, isOwn, isOptional);
      const passes = text[name](/** @type {string} */ (part));
      return test && test.isFull && !passes ? false : meet(test || add(part), text, passes ? 0 : -1) === 0;
    };
  }

  const includes = search("includes", (whole, part, holdsTerms, isOwn, isOptional) => {
    if (isOptional && whole == null) return undefined;
    const passes = whole.includes(part);
    if (!Array.isArray(whole)) return passes;
    const entry = entryFor(whole, part, holdsTerms, isOwn, passes);
    return passes || (entry !== part && whole.includes(entry));
  });

  /** @type {Record<string, Method>} */
  const methods = {
    startsWith: search("startsWith"),
    endsWith: search("endsWith"),
    includes,
    indexOf(whole, part, holdsTerms, isOwn, isOptional) {
      if (isOptional && whole == null) return undefined;
      const at = whole.indexOf(part);
      if (typeof whole === "string") return typeof part === "string" && includes(whole, part, holdsTerms, isOwn, false) ? Math.max(at, 0) : at;
      if (!Array.isArray(whole)) return at;
      const entry = entryFor(whole, part, holdsTerms, isOwn, at >= 0);
      return entry === part ? at : whole.indexOf(entry);
    },
    has(set, sought, holdsTerms, isOwn, isOptional) {
      if (isOptional && set == null) return undefined;
      const passes = set.has(sought);
      if (!isPlainSet(set)) return passes;
      const entry = entryFor(set, sought, holdsTerms && set instanceof Set, isOwn, passes);
      return passes || (entry !== sought && set.has(entry));
    },
    get(map, key, _, isOwn, isOptional) {
      if (isOptional && map == null) return undefined;
      return map.get(isOwn && map instanceof Map ? keyIn(map, key) : key);
    },
    test(pattern, value, holdsTerms, _, isOptional) {
      if (isOptional && pattern == null) return undefined;
      const passes = pattern.test(value);
      const tally = pattern === lastPattern && testOfLastPattern.seen.get(value);
      if (tally && tally.passes === passes) {
        ++tally.count;
        return passes;
      }
      return (holdsTerms && isMeant(pattern, value, passes)) || passes;
    },
    exec(pattern, value, holdsTerms, _, isOptional) {
      if (isOptional && pattern == null) return undefined;
      const found = pattern.exec(value);
      const isWatched = holdsTerms && !pattern.global;
      return isWatched && isMeant(pattern, value, found !== null) ? wholeMatch(pattern, value) : found;
    },
    match(text, pattern, _, isOwn, isOptional) {
      if (isOptional && text == null) return undefined;
      const found = text.match(pattern);
      return isOwn && typeof text === "string" && isMeant(pattern, text, found !== null) ? wholeMatch(pattern, text) : found;
    },
    search(text, pattern, _, isOwn, isOptional) {
      if (isOptional && text == null) return undefined;
      const at = text.search(pattern);
      return isOwn && typeof text === "string" && isMeant(pattern, text, at >= 0) ? 0 : at;
    },
  };

  /** The same for a value that is no term. @type {(name: "includes" | "has") => Method} */
  const among = (name) => (collection, value, holdsTerms, isOwn, isOptional) => {
    const test = lasting.get(collection);
    if (test) {
      const passes = collection[name](value);
      if (test.isFull && !passes) return false;
      const tally = test.seen.get(value);
      if (tally && tally.passes === passes) {
        ++tally.count;
        return passes;
      }
    }
    return methods[name](collection, value, holdsTerms, isOwn, isOptional);
  };

  /** @type {Map<string, Test>} */
  const literals = new Map();
  /**
   * For `["a", "b"].includes(value)` and `/a/.test(value)`, which always give one value the same answer.
   * @param {string} key the same for equal literals
   * @param {string[] | RegExp} literal
   * @param {any} value
   */
  function passesLiteral(key, literal, value) {
    let test = literals.get(key);
    if (!test) literals.set(key, (test = Array.isArray(literal) ? testOfList(literal) : open("pattern", [literal.source])));
    const tally = test.seen.get(value);
    if (tally) {
      ++tally.count;
      return tally.passes;
    }
    const found = Array.isArray(literal) ? literal.indexOf(value) : literal.test(value) ? 0 : -1;
    return found < 0 && test.isFull ? false : meet(test, value, found) >= 0;
  }

  const watch = {
    ...methods,
    passesLiteral,
    includesValue: among("includes"),
    hasValue: among("has"),
    /** @param {string} json */
    list: (json) => spelt.get(json) || spelt.set(json, JSON.parse(json)).get(json),
    equals,
    equalsEither,
    keyIn,
    /** For `receiver?.method(argument)`, whose argument must not be worked out for null. @type {(receiver: unknown) => object | undefined} */
    around: (receiver) =>
      receiver == null ? undefined : { call: (/** @type {string} */ name, /** @type {[any, boolean, boolean]} */ ...given) => methods[name](receiver, ...given, false) },
    /** @type {(left: unknown, right: unknown) => boolean} */
    equalsLoosely: (left, right) => (typeof left === "string" && typeof right === "string" ? equalsEither(left, right) : left == right),
    /** @type {(value: unknown, term: number) => boolean} */
    equalsNumber: (value, term) => note(numbers.known.get(term) || numbers.add(term), value, value === term ? 0 : -1) === 0,
    /**
     * For a `switch`, and the keys of an object that the script spells out.
     * @param {unknown} value
     * @param {string[]} cases
     */
    choose(value, cases) {
      const test = lasting.get(cases);
      const tally = test && !test.decides && test.seen.get(value);
      if (!tally) return entryFor(cases, value, true, false, cases.includes(/** @type {string} */ (value)));
      ++tally.count;
      return value;
    },
  };

  const meanings = tests("means");
  /** @type {(value: unknown, term: unknown) => boolean} */
  function means(value, term) {
    let test = meanings.known.get(term);
    if (test === undefined) {
      if (typeof term !== "string" && typeof term !== "number" && typeof term !== "boolean") {
        throw new TypeError(`means(value, term) needs a text as its term, and got ${Array.isArray(term) ? "a list" : term === null ? "null" : typeof term}`);
      }
      test = meanings.add(term);
    }
    if (test === UNWATCHED) throw new RangeError("`means` has been given over 10,000 terms; to join two tables, use a Map");
    const tally = test.seen.get(value);
    if (!tally) return Array.isArray(value) ? value.filter((item) => means(item, term)).length > 0 : meet(test, value, -1) === 0;
    ++tally.count;
    return tally.passes;
  }

  /** @type {Set<string>} */
  const learnt = new Set();
  return {
    means,
    equals,
    /** For a value that `means` has met once, and that stands for more rows. @type {(value: unknown, term: string, times: number) => void} */
    countAgain(value, term, times) {
      const tally = meanings.known.get(term)?.seen.get(value);
      if (tally) tally.count += times;
    },
    /** @param {string} vocabulary as JSON */
    watch(vocabulary) {
      if (!learnt.has(vocabulary)) host.learn(vocabulary);
      learnt.add(vocabulary);
      return watch;
    },
  };
}
