/** What `mod.rs` gives. Loading it throws in a build without the `intl` feature. */
interface IntlNatives {
  /** A line of `locales.txt`, parsed anew. */
  data(key: string): any;
  collator(
    locale: string,
    sensitivity: string,
    caseFirst: string,
    numeric: boolean,
    ignorePunctuation: boolean,
  ): (left: unknown, right: unknown) => number;
}

/** A piece of formatted text. In a pattern, a field's value is its argument. */
interface Part {
  type: string;
  value: string;
}
