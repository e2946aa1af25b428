// Decision trees that share their equal branches. `intl/data.js` reads them.

/** Numbers each distinct value. */
export class Table {
  /** @type {unknown[]} */
  values = [];
  /** @type {Map<string, number>} */
  #numbers = new Map();

  /** @param {unknown} value */
  add(value) {
    const key = JSON.stringify(value);
    const number = this.#numbers.get(key) ?? this.values.push(value) - 1;
    this.#numbers.set(key, number);
    return number;
  }

  /**
   * A node is an array of its children's numbers, and anything else is a leaf.
   * @param {number[]} children
   */
  node(children) {
    const [first] = children;
    const same = !Array.isArray(this.values[first]) && children.every((child) => child === first);
    return same ? first : this.add(children);
  }

  /**
   * A level for each option and a branch for each of its values.
   * @param {Record<string, unknown[]>} levels
   * @param {(options: any) => unknown} leaf
   * @returns {number}
   */
  tree(levels, leaf, options = {}) {
    const [name] = Object.keys(levels);
    if (name === undefined) return this.add(leaf(options));
    const { [name]: values, ...rest } = levels;
    return this.node(values.map((value) => this.tree(rest, leaf, { ...options, [name]: value })));
  }
}

/** @param {number} length */
export const range = (length) => Array.from({ length }, (_, index) => index);
