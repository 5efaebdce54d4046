// Model names: `provider/id`, with an optional thinking level that is no part of the name.

export const THINKING_LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"] as const;
export type ThinkingLevel = (typeof THINKING_LEVELS)[number];

export function isThinkingLevel(text: string): text is ThinkingLevel {
  return THINKING_LEVELS.some((level) => level === text);
}

export function parseSelector(selector: string): { model: string; thinking?: ThinkingLevel } {
  const text = selector.trim().replace(/\s*\/\s*/, "/");
  const colon = text.lastIndexOf(":");
  const suffix = text.slice(colon + 1).toLowerCase();
  return colon > 0 && isThinkingLevel(suffix) ? { model: text.slice(0, colon), thinking: suffix } : { model: text };
}

export function splitName(model: string): { provider: string; id: string } {
  const slash = model.indexOf("/");
  return { provider: model.slice(0, Math.max(slash, 0)), id: model.slice(slash + 1) };
}

export function nameOf(model: { provider: string; id: string }): string {
  return `${model.provider}/${model.id}`;
}

/** What two spellings of one name have in common. */
export function keyOf(selector: string): string {
  return parseSelector(selector).model.toLowerCase();
}

/** In lower case. */
export function providerOf(model: string): string {
  return splitName(keyOf(model)).provider;
}

export function sameName(a: string, b: string): boolean {
  return a === b || keyOf(a) === keyOf(b);
}

/** Parts of an id that choose a route, a window or a snapshot, and leave the weights alone. */
const PACKAGING = [
  /(?<=^([a-z-]+\.)+[a-z].*)-v1$|@default$/,
  /^([a-z-]+\.)+(?=[a-z])/, // region and vendor, as on Bedrock
  /\[\d+[km]\]$|(:(\d+m|\d+k|free|nitro|floor|online|extended|exacto|thinking|latest))+$/,
  /-v\d+:\d+$/,
  /[-@](latest|20\d{6}|20\d\d-\d\d-\d\d|\d\d-20\d\d|[01]\d-?[0-3]\d|2\d[01]\d|00\d)$/,
];

/** The id without its route, window or snapshot date. */
export function baseId(selector: string): string {
  const key = keyOf(selector);
  return PACKAGING.reduce((id, part) => id.replace(part, ""), key.slice(key.lastIndexOf("/") + 1));
}

/** Whether two names mean the same weights, whichever provider serves them. */
export function sameWeights(a: string, b: string): boolean {
  // Gateways reorder an id (name-4.5-large, name-large-4-5), so words and numbers are compared apart.
  const identity = (selector: string): string => {
    const id = baseId(selector).replace(/(?<=\d)[.-]0(?![\d.])/, "");
    return `${id.match(/[a-z]+/g)} ${id.match(/\d+/g)}`;
  };
  return a === b || identity(a) === identity(b);
}

export function isAmong(models: string[], model: string): boolean {
  return models.some((other) => sameName(other, model));
}
