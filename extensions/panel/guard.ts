// What a panel member may do: read, anywhere but where the other members' work and the lineup are kept.
// It is a guard against an honest model's curiosity, not a sandbox.
import { homedir } from "node:os";
import { resolve } from "node:path";
import type { HostName } from "../../shared/hosts/types.ts";
import { expandHome, isWithin } from "../../shared/paths.ts";
import { realPath } from "../../shared/read.ts";

const READ_ONLY: Record<HostName, string[]> = { omp: ["read", "grep", "glob"], pi: ["read", "grep", "find", "ls"] };
const SHELL = "bash";
const SEARCHES = ["grep", "glob", "find"];
const CLIMBS = /(^|[/{,])\.\.($|[/},])/;
const WILDCARD = /[*?[{].*/s;
/** Ways for a command to reach the state folder without spelling it. */
const BY_ANOTHER_NAME =
  /EVENKEEL_|XDG_(STATE|CONFIG)_HOME|\b(evenkeel|cli\.mjs)\s+(panel|status|resume|adopt|retire|run)\b/;

export interface Bounds {
  tools: string[];
  cwd: string;
  /** Real paths. */
  hidden: string[];
}

export function toolsFor(host: HostName, shell: boolean): string[] {
  return shell ? [...READ_ONLY[host], SHELL] : READ_ONLY[host];
}

/** Every way that a host may read one argument: whole, as a list, or with a selector such as `:10-20`. */
function readings(value: unknown): string[] {
  return [value]
    .flat()
    .filter((text) => typeof text === "string")
    .flatMap((text) => [text.trim(), ...text.split(/[\s;,{}"'|&<>()=`]+/)])
    .flatMap((text) => [text, text.replace(/[:#][^/]*$/, "").replace(/^@/, "")])
    .filter(Boolean)
    .map((text) => expandHome(text.replace(/^\$HOME\b/, homedir)));
}

/** The folder or file that a path or a pattern starts from. */
function rootOf(cwd: string, place: string): string {
  return realPath(resolve(cwd, WILDCARD.test(place) ? place.replace(WILDCARD, "").replace(/[^/]*$/, "") : place));
}

/** Why a call is refused, if it is. */
export function objectionTo(
  tool: string,
  input: Record<string, unknown>,
  { tools, cwd, hidden }: Bounds,
): string | undefined {
  if (!tools.includes(tool)) return `Panel members may use only these tools: ${tools.join(", ")}.`;
  const offLimits = "evenkeel's state folder and policy are off limits to panel members.";
  const command = tool === SHELL ? String(input.command) : "";
  if (BY_ANOTHER_NAME.test(command) || hidden.some((path) => command.includes(path))) return offLimits;

  const searches = SEARCHES.includes(tool);
  const named = readings([input.path, input.paths, input.file_path, input.cwd].flat());
  if (named.some((place) => /^[a-z][\w+.-]*:\/\//i.test(place))) return "Panel members may read local paths only.";
  const patterns = readings(tool === "grep" ? input.glob : input.pattern).filter(
    (pattern) => pattern.startsWith("/") || CLIMBS.test(pattern),
  );
  const places = [...(named.length === 0 && searches ? ["."] : named), ...patterns];
  const from = tool === SHELL && typeof input.cwd === "string" ? resolve(cwd, expandHome(input.cwd)) : cwd;
  if (
    [...places.map((place) => rootOf(cwd, place)), ...readings(command).map((word) => rootOf(from, word))].some(
      (root) => hidden.some((path) => isWithin(path, root)),
    )
  )
    return offLimits;

  const sweeps = places.filter((place) => searches || WILDCARD.test(place));
  const sweepsHidden = sweeps.some(
    (place) =>
      CLIMBS.test(WILDCARD.exec(place)?.[0] ?? "") || hidden.some((path) => isWithin(rootOf(cwd, place), path)),
  );
  return sweepsHidden
    ? `That search would take in files that are off limits to panel members. Name a narrower folder.`
    : undefined;
}
