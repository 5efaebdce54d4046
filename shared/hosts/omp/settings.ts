// omp's settings at run time. An override lasts until it is undone, and is never written to a file.
import { isDeepStrictEqual } from "node:util";
import { attempt, isObject } from "../../state/read.ts";

export interface Settings {
  get(id: string): unknown;
  /** What omp would use if nobody had set it. Undefined where omp does not say. */
  defaultOf(id: string): unknown;
  /** A setting that this version does not have is left alone. */
  set(id: string, value: unknown): void;
  /** Undoes every `set`. */
  restore(): void;
}

/** As omp's own settings object was before 18.3.1. */
interface Access {
  get(id: string): unknown;
  override(id: string, value: unknown): void;
  clearOverride(id: string): void;
  defaultOf?(id: string): unknown;
}

interface Handle {
  default: unknown;
  get(scope: object): unknown;
  override(scope: object, value: unknown): void;
  clearOverride(scope: object): void;
}

async function accessTo(scope: object): Promise<Access | undefined> {
  if (typeof (scope as Partial<Access>).override === "function") return scope as Access;
  const hostModule = "@oh-my-pi/pi-coding-agent/config/registry";
  const { lookup }: { lookup(id: string): Handle } = await import(hostModule);
  return {
    get: (id) => lookup(id).get(scope),
    override: (id, value) => lookup(id).override(scope, value),
    clearOverride: (id) => lookup(id).clearOverride(scope),
    defaultOf: (id) => lookup(id).default,
  };
}

export async function settingsIn(scope: object | undefined): Promise<Settings | undefined> {
  const access = scope && (await accessTo(scope).catch(() => undefined));
  if (!access || attempt(() => access.get("retry.enabled")) === undefined) return undefined;
  const originals = new Map<string, unknown>();
  const get = (id: string): unknown => attempt(() => access.get(id));
  const override = (id: string, value: unknown): void => {
    if (!isDeepStrictEqual(get(id), value)) attempt(() => access.override(id, value));
  };
  return {
    get,
    defaultOf: (id) => attempt(() => access.defaultOf?.(id)),
    set(id, value) {
      if (!originals.has(id) && !isDeepStrictEqual(get(id), value)) originals.set(id, get(id));
      override(id, value);
    },
    restore() {
      for (const [id, value] of originals) {
        attempt(() => access.clearOverride(id));
        override(id, value); // It may have been an override itself, as from a flag.
      }
      originals.clear();
    },
  };
}

export function valueAt(layer: unknown, id: string): unknown {
  return id.split(".").reduce((value, key) => (isObject(value) ? value[key] : undefined), layer);
}
