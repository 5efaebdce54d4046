// Loading a YAML parser is most of what a launch would cost, so the last sound policy is kept as JSON beside its text.
import { statSync } from "node:fs";
import { isPolicyCache } from "../checks.ts";
import { statePath } from "../paths.ts";
import { attempt, readJson, readText } from "../read.ts";
import type { PolicyCache } from "../stored.ts";
import { writeJson } from "../write.ts";

const CACHE = "policy-cache.json";

/** What the file parses to, if it is to the byte what was parsed before. */
export function cachedData(file: string): unknown {
  const cache = readJson(statePath(CACHE), isPolicyCache);
  const sameSize = cache && attempt(() => statSync(file).size) === Buffer.byteLength(cache.text);
  return sameSize && readText(file) === cache.text ? cache.data : undefined;
}

export function keepData(text: string, data: unknown): void {
  const cache: PolicyCache = { version: 1, text, data };
  attempt(() => writeJson(statePath(CACHE), cache));
}
