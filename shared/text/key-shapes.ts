// The shapes of particular services' keys, as secretlint knows them.

/** What secretlint's rules ask of their runner. Its own runner is asynchronous, and an error is masked on the spot. */
interface Rule {
  meta: { id: string };
  create(context: object, options: object): { file?(source: object): unknown };
}

/** Every key has a long run with a digit or a late capital in it. Most texts have none, and never load the rules. */
const KEY_LIKE = /(?=[\w+/=-]{1,64}[\dA-Z])[\w+/=-]{20}/;

export function keysIn(text: string): string[] {
  if (!KEY_LIKE.test(text)) return [];
  const { rules }: { rules: Rule[] } = require("@secretlint/secretlint-rule-preset-recommend");
  const keys: string[] = [];
  const context = {
    createTranslator: () => () => undefined,
    report: ({ range }: { range: [number, number] }) => keys.push(text.slice(...range)),
  };
  // A `secretlint-disable` comment in the text must not turn the search off.
  for (const rule of rules.filter(({ meta }) => !meta.id.endsWith("filter-comments")))
    rule.create(context, { enableIDScanRule: true }).file?.({ content: text, ext: "" });
  return keys.filter(Boolean);
}
