// omp's settings at run time. An override lasts as long as the session, and is never written to a file.
import { attempt, isRecord } from "../../state/read.ts";

export interface Settings {
  get(id: string): unknown;
  /** A setting that this version does not have is left alone. */
  set(id: string, value: unknown): void;
}

interface Before1831 {
  get(id: string): unknown;
  override(id: string, value: unknown): void;
}

type Lookup = (id: string) => { get(scope: object): unknown; override(scope: object, value: unknown): void };

async function accessTo(scope: object): Promise<Before1831 | undefined> {
  if (typeof (scope as Partial<Before1831>).override === "function") return scope as Before1831;
  const hostModule = "@oh-my-pi/pi-coding-agent/config/registry";
  const lookup: Lookup | undefined = (await import(hostModule).catch(() => undefined))?.lookup;
  return lookup && { get: (id) => lookup(id).get(scope), override: (id, value) => lookup(id).override(scope, value) };
}

export async function settingsIn(scope: object | undefined): Promise<Settings | undefined> {
  const access = scope && (await accessTo(scope).catch(() => undefined));
  if (!access || attempt(() => access.get("retry.enabled")) === undefined) return undefined;
  return { get: (id) => attempt(() => access.get(id)), set: (id, value) => attempt(() => access.override(id, value)) };
}

export function valueAt(layer: unknown, id: string): unknown {
  return id.split(".").reduce((value, key) => (isRecord(value) ? value[key] : undefined), layer);
}
