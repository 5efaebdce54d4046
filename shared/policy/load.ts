// Reads the policy. It never throws: what is wrong is listed, and replaced by the safe choice.
import { lstatSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { isPolicyFile } from "../checks.ts";
import { keyOf, parseSelector } from "../models.ts";
import { expandHome, policyPath } from "../paths.ts";
import { attempt, isRecord } from "../read.ts";
import { type Fault, readYaml, type YamlFile } from "../yaml-file.ts";
import { COMPACTION_DEFAULTS, FALLBACK_DEFAULTS, PANEL_DEFAULTS } from "./defaults.ts";
import type { PolicyFile } from "./schema.ts";

export const SEAT_NAMES = ["analyst_a", "analyst_b", "judge"] as const;
export type SeatName = (typeof SEAT_NAMES)[number];

export interface Policy {
  /** Undefined when there is no policy. */
  file?: string;
  classes: Record<string, string[]>;
  fallback: typeof FALLBACK_DEFAULTS;
  compaction: typeof COMPACTION_DEFAULTS & PolicyFile["compaction"];
  panel: typeof PANEL_DEFAULTS & PolicyFile["panel"];
  problems: string[];
}

function repeatedModels(classes: Record<string, string[]>): Fault[] {
  const homes = new Map<string, string>();
  return Object.entries(classes).flatMap(([name, models]) =>
    models.flatMap((model, index) => {
      const home = homes.get(keyOf(model));
      if (home === undefined) homes.set(keyOf(model), name);
      const message = `${model} is already in class ${home}; list each model once, in one class`;
      return home === undefined ? [] : [{ path: ["classes", name, String(index)], message }];
    }),
  );
}

function badSeats({ panel = {}, classes = {} }: PolicyFile): Fault[] {
  return SEAT_NAMES.flatMap((name) =>
    [panel[name] ?? []].flat().flatMap((seat, index) => {
      const path = Array.isArray(panel[name]) ? ["panel", name, String(index)] : ["panel", name];
      if ((seat.model === undefined) === (seat.class === undefined)) {
        return [{ path, message: "give the seat either a model or a class" }];
      }
      if (seat.class === undefined || Object.hasOwn(classes, seat.class)) return [];
      const known = Object.keys(classes).join(", ") || "none yet";
      return [{ path: [...path, "class"], message: `no class is named ${seat.class}; the classes are: ${known}` }];
    }),
  );
}

/** Removes the setting that each fault lies in, so that it takes its default. */
function dropFaulty(data: Record<string, unknown>, faults: Fault[]): void {
  for (const [section = "", key] of faults.map(({ path }) => path)) {
    const settings = data[section];
    if (key !== undefined && isRecord(settings)) delete settings[key];
    else delete data[section];
  }
}

/** The valid part of `data`, and what is wrong with the rest. */
async function validate(data: unknown): Promise<{ valid: PolicyFile; faults: Fault[] }> {
  const sections = isRecord(data) ? data : {};
  // A section whose keys are all commented out is null.
  for (const name of ["classes", "fallback", "compaction", "panel"]) if (sections[name] === null) delete sections[name];
  const faults = isPolicyFile(data) ? [] : (await import("./faults.ts")).schemaFaults(data);
  dropFaulty(sections, faults);
  const valid = isPolicyFile(sections) ? sections : {};
  const conflicts = [...repeatedModels(valid.classes ?? {}), ...badSeats(valid)];
  dropFaulty(sections, conflicts);
  return { valid, faults: [...faults, ...conflicts] };
}

function complete(file: string | undefined, written: PolicyFile, problems: string[]): Policy {
  const names = (models: string[]): string[] => models.map((model) => parseSelector(model).model);
  const fallback = { ...FALLBACK_DEFAULTS, ...written.fallback };
  const compaction = { ...COMPACTION_DEFAULTS, ...written.compaction };
  compaction.metrics_file &&= resolve(dirname(file ?? ""), expandHome(compaction.metrics_file));
  return {
    file,
    classes: Object.fromEntries(Object.entries(written.classes ?? {}).map(([name, models]) => [name, names(models)])),
    fallback: {
      ...fallback,
      fallback_models: names(fallback.fallback_models),
      enabled: fallback.enabled && fallback.max_fallback_attempts > 0,
    },
    compaction,
    panel: { ...PANEL_DEFAULTS, ...written.panel },
    problems,
  };
}

async function readPolicy(file: string): Promise<{ written: PolicyFile; problems: string[] }> {
  const yaml = readYaml(file);
  if (typeof yaml === "string") return { written: { fallback: { enabled: false } }, problems: [yaml] };
  const { valid, faults } = await validate(yaml.data ?? {});
  // With no classes left, a fault at the top may be the classes themselves, misspelt or wrongly indented.
  const classesInDoubt = faults.some(({ path }) => path[0] === "classes" || (!valid.classes && path.length < 2));
  const written = classesInDoubt ? { ...valid, fallback: { enabled: false } } : valid;
  return { written, problems: faults.map(yaml.describe) };
}

/** Pi's fallback.json holds the keys of the `fallback` section, and counts only if it says `"enabled": true`. */
async function readFallbackJson(json: YamlFile | string): Promise<{ written: PolicyFile; problems: string[] }> {
  if (typeof json === "string") return { written: {}, problems: [json] };
  if (isRecord(json.data) && !json.data.enabled) return { written: {}, problems: [] };
  const { valid, faults } = await validate({ fallback: json.data });
  const problems = faults.map(({ path, message }) => json.describe({ path: path.slice(1), message }));
  return { written: valid.fallback?.enabled ? valid : {}, problems };
}

/** A dangling link counts: it is a policy that cannot be read, not the lack of one. */
function isPresent(path: string): boolean {
  return attempt(() => lstatSync(path, { throwIfNoEntry: false }) !== undefined) ?? true;
}

export function findPolicy(): string | undefined {
  return process.env.EVENKEEL_POLICY || isPresent(policyPath()) ? policyPath() : undefined;
}

export async function loadPolicy(file: string | undefined, fallbackJson?: string): Promise<Policy> {
  const { written, problems } = file ? await readPolicy(file) : { written: {}, problems: [] };
  if ("fallback" in written || !fallbackJson || !isPresent(fallbackJson)) return complete(file, written, problems);
  const extra = await readFallbackJson(readYaml(fallbackJson));
  return complete(file, { ...written, ...extra.written }, [...problems, ...extra.problems]);
}

export function withoutHops(policy: Policy): Policy {
  return { ...policy, fallback: { ...policy.fallback, enabled: false } };
}
