// Reads the policy. It never throws: what is wrong is listed, and replaced by the safe choice.
import { lstatSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { keyOf, parseSelector } from "../models.ts";
import { expandHome, policyPath } from "../state/paths.ts";
import { cachedData, keepData, lastSoundData } from "../state/policy-cache.ts";
import { attempt, isObject } from "../state/read.ts";
import type { Fault, YamlFile } from "../text/yaml-file.ts";
import { ALERT_DEFAULTS, COMPACTION_DEFAULTS, FALLBACK_DEFAULTS, PANEL_DEFAULTS, TASK_DEFAULTS } from "./defaults.ts";
import type { PolicyFile } from "./schema.ts";
import { validate } from "./validate.ts";

export interface Policy {
  /** Undefined when there is no policy. */
  file?: string;
  classes: Record<string, string[]>;
  aliases: Record<string, string[]>;
  fallback: typeof FALLBACK_DEFAULTS;
  alerts: typeof ALERT_DEFAULTS;
  tasks: typeof TASK_DEFAULTS & PolicyFile["tasks"];
  /** Its names are in lower case. */
  spending: { paid: string[]; max_usd_per_day?: number; reserve: Record<string, number> };
  /** Whether `max_wait_seconds` was written, and is no mere default. */
  limitsWaits: boolean;
  compaction: typeof COMPACTION_DEFAULTS & PolicyFile["compaction"];
  panel: typeof PANEL_DEFAULTS & PolicyFile["panel"];
  problems: string[];
}

function complete(file: string | undefined, written: PolicyFile, problems: string[]): Policy {
  const names = (models: string[]): string[] => models.map((model) => parseSelector(model).model);
  const fallback = { ...FALLBACK_DEFAULTS, ...written.fallback };
  const compaction = { ...COMPACTION_DEFAULTS, ...written.compaction };
  const located = (path: string): string => resolve(dirname(file ?? ""), expandHome(path.trim()));
  compaction.metrics_file &&= located(compaction.metrics_file);
  return {
    file,
    classes: Object.fromEntries(Object.entries(written.classes ?? {}).map(([name, models]) => [name, names(models)])),
    aliases: written.aliases ?? {},
    fallback: {
      ...fallback,
      fallback_models: names(fallback.fallback_models),
      enabled: fallback.enabled && fallback.max_fallback_attempts > 0,
    },
    alerts: { ...ALERT_DEFAULTS, ...written.alerts, command: written.alerts?.command?.map(String) ?? [] },
    tasks: { ...TASK_DEFAULTS, ...written.tasks },
    spending: {
      max_usd_per_day: written.spending?.max_usd_per_day,
      paid: written.spending?.paid?.map(keyOf) ?? [],
      reserve: Object.fromEntries(
        Object.entries(written.spending?.reserve ?? {}).map(([name, percent]) => [keyOf(name), percent]),
      ),
    },
    limitsWaits: written.fallback?.max_wait_seconds !== undefined,
    compaction,
    panel: { ...PANEL_DEFAULTS, ...written.panel, read: written.panel?.read?.map(located) ?? [] },
    problems,
  };
}

/** The parser is loaded only if it is needed. */
export async function loadYaml(file: string): Promise<YamlFile | string> {
  return (await import("../text/yaml-file.ts")).readYaml(file);
}

/** Settings that, whatever they were meant to say, cannot have kept a session from another model. */
const HARMLESS_SECTIONS = ["aliases", "alerts", "tasks", "compaction", "panel"];
const HARMLESS_KEYS = Object.keys(FALLBACK_DEFAULTS).filter(
  (key) => !["enabled", "fallback_models", "max_fallback_attempts"].includes(key),
);

/** A key that is misspelt or wrongly indented may have been any key. */
function mayHaveForbiddenHops({ path: [section = "", key = ""] }: Fault): boolean {
  return !HARMLESS_SECTIONS.includes(section) && !(section === "fallback" && HARMLESS_KEYS.includes(key));
}

async function readPolicy(
  file: string,
  { keep, trustsCache }: LoadOptions,
): Promise<{ written: PolicyFile; problems: string[] }> {
  const cached = trustsCache ? cachedData(file) : undefined;
  const known = cached === undefined ? undefined : await validate(cached);
  if (known?.faults.length === 0) return { written: known.valid, problems: [] };
  const yaml = await loadYaml(file);
  if (typeof yaml === "string") return { written: { fallback: { enabled: false } }, problems: [yaml] };
  const { valid, faults } = await validate(yaml.data ?? {});
  if (keep && faults.length === 0) keepData(file, yaml.text, valid);
  const written = faults.some(mayHaveForbiddenHops)
    ? { ...valid, fallback: { ...valid.fallback, enabled: false } }
    : valid;
  return { written, problems: faults.map(yaml.describe) };
}

/** Pi's fallback.json holds the keys of the `fallback` section, and counts only if it says `"enabled": true`. */
async function readFallbackJson(json: YamlFile | string): Promise<{ written: PolicyFile; problems: string[] }> {
  if (typeof json === "string") return { written: {}, problems: [json] };
  if (isObject(json.data) && json.data.enabled === false) return { written: {}, problems: [] };
  const { valid, faults } = await validate({ fallback: json.data });
  const problems = faults.map(({ path, message }) => json.describe({ path: path.slice(1), message }));
  return { written: valid.fallback?.enabled && !faults.some(mayHaveForbiddenHops) ? valid : {}, problems };
}

/** A dangling link counts: it is a policy that cannot be read, not the lack of one. */
export function isPresent(path: string): boolean {
  return attempt(() => lstatSync(path, { throwIfNoEntry: false }) !== undefined) ?? true;
}

export function findPolicy(): string | undefined {
  return process.env.EVENKEEL_POLICY || isPresent(policyPath()) ? policyPath() : undefined;
}

export interface LoadOptions {
  fallbackJson?: string;
  /** Whether a cache may be left in the state folder. */
  keep?: boolean;
  /** Only a host does. An agent in a sandbox may be able to write the cache, and a command runs outside. */
  trustsCache?: boolean;
}

export async function loadPolicy(file: string | undefined, options: LoadOptions = {}): Promise<Policy> {
  const { fallbackJson } = options;
  const { written, problems } = file ? await readPolicy(file, options) : { written: {}, problems: [] };
  if ("fallback" in written || !fallbackJson || !isPresent(fallbackJson)) return complete(file, written, problems);
  const extra = await readFallbackJson(await loadYaml(fallbackJson));
  return complete(file, { ...written, ...extra.written }, [...problems, ...extra.problems]);
}

export async function lastSoundPolicy(file: string): Promise<Policy | undefined> {
  const data = lastSoundData(file);
  return data === undefined ? undefined : complete(file, (await validate(data)).valid, []);
}

export function withoutHops(policy: Policy): Policy {
  return { ...policy, fallback: { ...policy.fallback, enabled: false } };
}

export function isOptedIn({ mode, share_context }: Policy["compaction"]): boolean {
  return mode !== "off" && share_context;
}
