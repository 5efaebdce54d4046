// Pi's own configuration, which is only ever read.
import { join } from "node:path";
import { expandHome } from "../../state/paths.ts";
import { isRecord, listFolder, readJson } from "../../state/read.ts";
import { optionWords } from "../launch-line.ts";

interface PiSettings {
  defaultProvider?: string;
  defaultModel?: string;
  packages?: unknown[];
  extensions?: unknown[];
}

export function piPath(name: string): string {
  return join(expandHome(process.env.PI_CODING_AGENT_DIR || "~/.pi/agent"), name);
}

export function readPiSettings(file: string = piPath("settings.json")): PiSettings {
  return readJson(file, isRecord) ?? {};
}

/** Pi's subagents come from extensions, which start another `pi`. That loads only what is installed. */
export function subagentAdvice(args: string[]): string | undefined {
  const installed = [piPath(""), ".pi"].flatMap((folder) => {
    const { packages = [], extensions = [] } = readPiSettings(join(folder, "settings.json"));
    return [packages, extensions, listFolder(join(folder, "extensions"))].flat();
  });
  const hasOthers = installed.length > 0 || optionWords(args).some((word) => word === "-e" || word === "--extension");
  if (!hasOthers || /evenkeel/.test(JSON.stringify(installed))) return undefined;
  return "evenkeel is not installed in Pi, so a subagent that one of your extensions starts will have no failover";
}
