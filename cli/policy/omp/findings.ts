// The mistakes that `evenkeel check` looks for in omp's settings. Each finding ends with its fix.
import { delimiter } from "node:path";
import { type Chains, keyMayName, PINS } from "../../../shared/hosts/omp/chains.ts";
import { isAmong, keyOf, parseSelector, sameName } from "../../../shared/models.ts";
import type { Policy } from "../../../shared/policy/load.ts";
import { isObject } from "../../../shared/state/read.ts";
import { nearest } from "../../../shared/text/suggest.ts";
import type { Fault, KeyPath } from "../../../shared/text/yaml-file.ts";
import { ask } from "../ask-host.ts";
import { readableOverlay } from "../valid.ts";

type OmpSettings = Record<string, { type: string; value?: unknown }>;
type Roles = Record<string, string>;

function typeFault(value: unknown, type: string): string | undefined {
  const actual = Array.isArray(value) ? "array" : isObject(value) ? "record" : typeof value;
  if (value === null || actual === type || (type === "enum" && actual !== "array" && actual !== "record"))
    return undefined;
  if (actual === "string" && type === "boolean")
    return `${JSON.stringify(value)} is text, not a boolean; write true or false, without quotes`;
  return `must be a ${{ array: "list", record: "map" }[type] ?? type}`;
}

function overlayFaults(value: unknown, settings: OmpSettings, path: KeyPath = []): Fault[] {
  const name = path.join(".");
  const setting = Object.hasOwn(settings, name) ? settings[name] : undefined;
  if (setting) {
    const message = typeFault(value, setting.type);
    return message ? [{ path, message }] : [];
  }
  if (Object.hasOwn(PINS, name)) return []; // For a later omp.
  const names = Object.keys(settings);
  if (path.length > 0 && !names.some((known) => known.startsWith(`${name}.`))) {
    const near = nearest(name, [...new Set(names.map((known) => known.split(".", path.length).join(".")))]);
    return [
      { path, message: `omp has no such setting, and ignores it; ${near ? `did you mean ${near}?` : "remove it"}` },
    ];
  }
  if (!isObject(value)) return value === null ? [] : [{ path, message: "must be a map of settings" }];
  return Object.entries(value).flatMap(([key, inner]) =>
    key.includes(".")
      ? [{ path: [...path, key], message: `omp ignores a dotted key; nest it, as ${key.replaceAll(".", ": → ")}:` }]
      : overlayFaults(inner, settings, [...path, key]),
  );
}

function hasOwnKey(chains: Chains, model: string): boolean {
  return Object.hasOwn(chains, parseSelector(model).model);
}

/** The keys that omp could use for a model. A bare key of its own shuts out wildcards and roles. */
function keysFor(model: string, chains: Chains, roles: Roles): string[] {
  const inherits = (key: string): boolean =>
    key.endsWith("/*")
      ? keyOf(model).startsWith(key.slice(0, -1))
      : key === "default" || sameName(roles[key] ?? "", model);
  return Object.keys(chains).filter((key) => keyMayName(key, model) || (!hasOwnKey(chains, model) && inherits(key)));
}

function chainFindings(policy: Policy, settings: OmpSettings): string[] {
  const mapAt = (name: string): [string, unknown][] => Object.entries(settings[name]?.value ?? {});
  const written = mapAt("retry.fallbackChains");
  const isChain = (entry: [string, unknown]): entry is [string, string[]] =>
    Array.isArray(entry[1]) && entry[1].every((model) => typeof model === "string");
  const chains: Chains = Object.fromEntries(written.filter(isChain));
  const roles: Roles = Object.fromEntries(mapAt("modelRoles").map(([role, model]) => [role, String(model)]));
  if (settings["retry.modelFallback"]?.value === false) return [];

  const malformed = written
    .filter((entry) => entry[1] !== null && !isChain(entry))
    .map(([key]) => `omp's chain "${key}" is not a list of models. Write it as [provider/id, ...].`);
  const escapes = Object.entries(policy.classes).flatMap(([name, members]) =>
    members.flatMap((model) =>
      keysFor(model, chains, roles).flatMap((key) => {
        const stray = chains[key]?.find((entry) => !isAmong(members, entry));
        const covered = sameName(key, model) || !keyMayName(key, model);
        const fix = covered
          ? "The extension closes this. Without it, pass the output of `evenkeel overlay` as the last --config."
          : "The extension closes this, and no overlay does. Remove that key from omp's configuration.";
        return stray ? [`omp's chain "${key}" takes ${model} out of class ${name}, to ${stray}. ${fix}`] : [];
      }),
    ),
  );
  const deadEnds = Object.entries(roles).flatMap(([role, model]) => {
    const key = role in chains ? role : "default";
    if (hasOwnKey(chains, model) || !sameName(chains[key]?.at(-1) ?? "", model)) return [];
    return [
      `omp's role ${role} uses ${model}, which has nothing after it in the chain "${key}". Add a model after it, or give the role a chain of its own ([] to stop and report).`,
    ];
  });
  return [...malformed, ...escapes, ...deadEnds];
}

/** Where evenkeel is installed, omp's own chains decide nothing for a model in a class. */
export async function settingFindings(policy: Policy, files: string[], isGuarded: boolean): Promise<string[]> {
  const overlays = files.map(readableOverlay);
  // `omp config` ignores `--config`, but not this variable.
  const PI_CONFIG_FILES = [process.env.PI_CONFIG_FILES, ...files].filter(Boolean).join(delimiter);
  const settings: OmpSettings = JSON.parse(await ask("omp", ["config", "list", "--json"], { PI_CONFIG_FILES }));
  const faults = overlays.flatMap(({ data, describe }) => overlayFaults(data, settings).map(describe));
  return [...faults, ...(isGuarded ? [] : chainFindings(policy, settings))];
}
