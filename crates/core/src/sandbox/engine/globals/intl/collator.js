// The order of texts.

/** @param {Host} host */
export default function (host) {
  /** @type {IntlNatives} */
  const natives = host.load("intl/natives");
  /** @type {ReturnType<typeof import("./options.js").default>} */
  const { bag, choice, locale, remembering } = host.load("intl/options");

  /** @type {(locales: unknown, given: unknown) => { compare: (left: unknown, right: unknown) => number, resolved: object }} */
  function create(locales, given) {
    const [{ tag, id }, options] = [locale(locales), bag(given)];
    const resolved = {
      // ICU has an entry of its own for only these regions.
      locale: tag === "en-US" || tag === "zh-CN" ? tag : tag.split("-")[0],
      usage: choice(options, "usage", ["sort"]) ?? "sort",
      sensitivity: choice(options, "sensitivity", ["base", "accent", "case", "variant"]) ?? "variant",
      ignorePunctuation: Boolean(options.ignorePunctuation),
      collation: choice(options, "collation", ["default"]) ?? "default",
      numeric: Boolean(options.numeric),
      caseFirst: choice(options, "caseFirst", ["upper", "lower", "false"]) ?? "false",
    };
    const { sensitivity, caseFirst, numeric, ignorePunctuation } = resolved;
    const compare = natives.collator(id, sensitivity, caseFirst, numeric, ignorePunctuation);
    return { compare: (left, right) => compare(left, right), resolved };
  }

  return { remembered: remembering(create) };
}
