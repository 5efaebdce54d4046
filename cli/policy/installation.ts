// evenkeel as a package that a host has installed, and so loads in every session.

import { join } from "node:path";
import { quote } from "shlex";
import { PROFILES } from "../../shared/hosts/profiles.ts";
import type { HostName } from "../../shared/hosts/types.ts";
import { isObject, readJson, realPath } from "../../shared/state/read.ts";
import { Refusal } from "../command.ts";
import { packagePath } from "../installed.ts";
import { ask } from "./ask-host.ts";

export type Installation = { is: "missing" | "current" } | { is: "outdated"; folder: string };

const field = (folder: string, file: string, key: string): unknown => readJson(join(folder, file), isObject)?.[key];
const installArgs = (host: HostName): string[] => [...PROFILES[host].packages.install, realPath(packagePath(""))];

export async function installationIn(host: HostName): Promise<Installation> {
  const { list, folders } = PROFILES[host].packages;
  const copies = folders(await ask(host, list)).filter(
    (folder) => field(folder, "package.json", "name") === "evenkeel",
  );
  const buildOf = (folder: string): unknown => field(folder, "dist/sources.json", "hash");
  const folder = copies.find((copy) => buildOf(copy) !== buildOf(packagePath("")));
  return folder ? { is: "outdated", folder } : { is: copies.length > 0 ? "current" : "missing" };
}

export async function installIn(host: HostName): Promise<void> {
  await ask(host, installArgs(host));
  // With settings that it cannot read, Pi says that it has installed, and saves nothing.
  if ((await installationIn(host)).is !== "missing") return;
  throw new Refusal(
    1,
    `${host} has not kept evenkeel among its packages. Its settings may be corrupt; start ${host} to see.`,
  );
}

export function adviceOn(host: HostName, installation: Installation): string {
  const command = `\`${[host, ...installArgs(host)].map(quote).join(" ")}\``;
  return installation.is === "outdated"
    ? `${host} has another version of evenkeel than this command, in ${installation.folder}. Update it, or remove it and run ${command}.`
    : `evenkeel is not installed in ${host}, so only \`evenkeel run\` protects its sessions. \`evenkeel init --install\` installs it.`;
}
