import { METHOD_ORDER } from "../../../shared/hosts/omp/chains.ts";
import { hostCommand } from "../../installed.ts";
import { ask } from "../ask-host.ts";

/** The order of compaction methods that the installed omp uses. Undefined if there is no omp. */
export async function configuredMethods(): Promise<unknown> {
  if (!hostCommand("omp")) return undefined;
  return JSON.parse(await ask("omp", ["config", "get", METHOD_ORDER, "--json"])).value;
}
