// policy-cache/: the last sound version of each policy, parsed. Loading a YAML parser is most of what a launch would cost.
import { statSync } from "node:fs";
import { type Static, Type } from "sinclair-typebox";
import { statePath } from "./paths.ts";
import { attempt, readJson, readText } from "./read.ts";
import { compile, Version } from "./schema.ts";
import { writeJson } from "./write.ts";

const PolicyCache = Type.Object({ version: Version, file: Type.String(), text: Type.String(), data: Type.Unknown() });
export const isPolicyCache = compile(PolicyCache);

function cachePath(file: string): string {
  return statePath("policy-cache", encodeURIComponent(file).slice(-200));
}

function cacheOf(file: string): Static<typeof PolicyCache> | undefined {
  const cache = readJson(cachePath(file), isPolicyCache);
  return cache?.file === file ? cache : undefined;
}

/** What the file parses to, if it is to the byte what was parsed before. */
export function cachedData(file: string): unknown {
  const cache = cacheOf(file);
  const sameSize = cache && attempt(() => statSync(file).size) === Buffer.byteLength(cache.text);
  return sameSize && readText(file) === cache.text ? cache.data : undefined;
}

/** What the file parsed to when a task last found it sound. */
export function lastSoundData(file: string): unknown {
  return cacheOf(file)?.data;
}

export function keepData(file: string, text: string, data: unknown): void {
  const cache: Static<typeof PolicyCache> = { version: 1, file, text, data };
  attempt(() => writeJson(cachePath(file), cache));
}
