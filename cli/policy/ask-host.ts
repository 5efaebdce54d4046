// What an installed host says of its own models and settings.
import { execFile } from "node:child_process";
import { delimiter } from "node:path";
import { promisify } from "node:util";
import type { HostName } from "../../shared/hosts/types.ts";
import { errorLine } from "../../shared/text.ts";
import { Refusal } from "../command.ts";
import { hostCommand } from "../installed.ts";

const DEADLINE_MS = 60_000;

export type OmpSettings = Record<string, { type: string; value?: unknown }>;

async function ask(host: HostName, args: string[], env: NodeJS.ProcessEnv = {}): Promise<string> {
  const [program = host, ...start] = hostCommand(host) ?? [];
  const options = { env: { ...process.env, ...env }, timeout: DEADLINE_MS, maxBuffer: 64 << 20 };
  const running = promisify(execFile)(program, [...start, ...args], options);
  running.child.stdin?.end();
  const { stdout } = await running.catch(({ stderr, message }: { stderr?: string; message: string }) => {
    throw new Refusal(
      1,
      `\`${host} ${args.join(" ")}\` failed: ${errorLine(stderr || message)}. Run it yourself to see why.`,
    );
  });
  return stdout;
}

/** The models that a host knows and has credentials for. */
export async function usableModels(host: HostName): Promise<string[]> {
  if (host === "omp") {
    const { models }: { models: { selector: string }[] } = JSON.parse(await ask(host, ["models", "--json"]));
    return models.map(({ selector }) => selector);
  }
  const [header, ...rows] = (await ask(host, ["--list-models"])).trim().split("\n");
  return header?.startsWith("provider") ? rows.map((row) => row.split(/\s+/, 2).join("/")) : [];
}

/** Every setting, with the overlays applied. `omp config` ignores `--config`, but not this variable. */
export async function ompSettings(overlays: string[]): Promise<OmpSettings> {
  const files = [process.env.PI_CONFIG_FILES, ...overlays].filter(Boolean).join(delimiter);
  return JSON.parse(await ask("omp", ["config", "list", "--json"], { PI_CONFIG_FILES: files }));
}
