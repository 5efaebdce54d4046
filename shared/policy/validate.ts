// Sorts what a policy says into what is valid and what is not.
import { keyOf } from "../models.ts";
import { isObject } from "../state/read.ts";
import { compile } from "../state/schema.ts";
import type { Fault } from "../text/yaml-file.ts";
import { SEAT_NAMES } from "./defaults.ts";
import { PolicyFile } from "./schema.ts";

export const isPolicyFile = compile(PolicyFile);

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

function badAliases({ aliases = {} }: PolicyFile): Fault[] {
  const bare = Object.keys(aliases).filter((model) => !model.includes("/"));
  return bare.map((model) => ({
    path: ["aliases", model],
    message: "name the model with its provider, as provider/id",
  }));
}

/** Removes the setting that each fault lies in, so that it takes its default. */
function dropFaulty(data: Record<string, unknown>, faults: Fault[]): void {
  for (const [section = "", key] of faults.map(({ path }) => path)) {
    const settings = data[section];
    if (key !== undefined && isObject(settings)) delete settings[key];
    else delete data[section];
  }
}

/** The valid part of `data`, and what is wrong with the rest. */
export async function validate(data: unknown): Promise<{ valid: PolicyFile; faults: Fault[] }> {
  const sections = isObject(data) ? data : {};
  // A section whose keys are all commented out is null.
  for (const name of ["classes", "aliases", "alerts", "tasks", "spending", "fallback", "compaction", "panel"])
    if (sections[name] === null) delete sections[name];
  const faults = isPolicyFile(data) ? [] : (await import("./faults.ts")).schemaFaults(data);
  dropFaulty(sections, faults);
  const valid = isPolicyFile(sections) ? sections : {};
  const conflicts = [...repeatedModels(valid.classes ?? {}), ...badSeats(valid), ...badAliases(valid)];
  dropFaulty(sections, conflicts);
  return { valid, faults: [...faults, ...conflicts] };
}
