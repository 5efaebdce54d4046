// Pi's own configuration, which is only ever read.
import { basename, join, resolve } from "node:path";
import { expandHome } from "../../state/paths.ts";
import { isObject, listFolder, readJson } from "../../state/read.ts";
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
  return readJson(file, isObject) ?? {};
}

/** Its packages and extensions, as paths or as the sources that they were installed from. */
function installedInPi(): string[] {
  return [piPath(""), resolve(".pi")].flatMap((folder) => {
    const { packages = [], extensions = [] } = readPiSettings(join(folder, "settings.json"));
    const listed = [packages, extensions].flat().map((entry) => String(isObject(entry) ? entry.source : entry));
    const found = listFolder(join(folder, "extensions")).map((name) => join("extensions", name));
    return [...listed, ...found].map((source) => (/^\w+:/.test(source) ? source : resolve(folder, expandHome(source))));
  });
}

function isEvenkeel(source: string): boolean {
  const folder = source.replace(/\/(entry|dist\/\w+)\.mjs$/, "");
  return (
    /^(npm:)?evenkeel\b/.test(basename(folder)) || readJson(join(folder, "package.json"), isObject)?.name === "evenkeel"
  );
}

export function isInstalledInPi(): boolean {
  return installedInPi().some(isEvenkeel);
}

/** Pi's subagents come from extensions, which start another `pi`. That loads only what is installed. */
export function subagentAdvice(args: string[]): string | undefined {
  const installed = installedInPi();
  const hasOthers = installed.length > 0 || optionWords(args).some((word) => word === "-e" || word === "--extension");
  if (!hasOthers || installed.some(isEvenkeel)) return undefined;
  return "evenkeel is not installed in Pi, so a subagent that one of your extensions starts will have no failover";
}
