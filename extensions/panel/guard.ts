// What a panel member may do: read its project, but no credentials, and not the other members' work or the lineup.
// It is a guard against an honest model's curiosity, not a sandbox.
import { homedir } from "node:os";
import { resolve } from "node:path";
import { expandHome, isWithin } from "../../shared/state/paths.ts";
import { realPath } from "../../shared/state/read.ts";
import { namesCredentialFile } from "../../shared/text/credential-files.ts";

const SHELL = "bash";
const SEARCHES = ["grep", "glob", "find"];
const CLIMBS = /(^|[/{,])\.\.($|[/},])/;
const WILDCARD = /[*?[{].*/s;
/** Ways for a command to reach the state folder without spelling it. */
const BY_ANOTHER_NAME =
  /EVENKEEL_|PI_SESSION_FILE|XDG_(STATE|CONFIG)_HOME|\b(evenkeel|cli\.mjs)\s+(panel|status|resume|adopt|retire|run)\b/;

const OFF_LIMITS = "evenkeel's state folder and policy are off limits to panel members.";
const NO_CREDENTIALS = "Credential files are off limits to panel members.";
const OUTSIDE = "What lies outside the working directory is off limits to panel members.";

type Input = Record<string, unknown>;

export interface Bounds {
  tools: string[];
  cwd: string;
  /** Real paths, as `hidden` is. */
  readable: string[];
  hidden: string[];
}

/**
 * Every way that a host may read one argument: whole, as a list, without a stray `:` or `@`, or with a selector such as
 * `:10-20` or `?q=.key`. To omp, `~name` is `~/name`.
 */
function readings(value: unknown): string[] {
  return [value]
    .flat()
    .filter((text) => typeof text === "string")
    .flatMap((text) => [text.trim(), ...text.split(/[\s;,{}"'|&<>()=`]+/)])
    .flatMap((text) => [text, text.replace(/^[:@]+/, "")])
    .flatMap((text) => [text, text.replace(/[:#][^/]*$/, "")])
    .flatMap((text) => [text, text.replace(/\?\w+=.*/s, "")])
    .filter(Boolean)
    .map((text) => expandHome(text.replace(/^\$HOME\b/, homedir).replace(/^~(?=[^/])/, "~/")));
}

/** The folder or file that a path or a pattern starts from. */
function rootOf(cwd: string, place: string): string {
  return realPath(resolve(cwd, WILDCARD.test(place) ? place.replace(WILDCARD, "").replace(/[^/]*$/, "") : place));
}

function touchesHidden(place: string, { cwd, hidden }: Bounds): boolean {
  return hidden.some((path) => isWithin(path, rootOf(cwd, place)));
}

function sweepsHidden(place: string, { cwd, hidden }: Bounds): boolean {
  return CLIMBS.test(WILDCARD.exec(place)?.[0] ?? "") || hidden.some((path) => isWithin(rootOf(cwd, place), path));
}

function objectionToCommand({ command, cwd }: Input, bounds: Bounds): string | undefined {
  const text = String(command);
  const from = { ...bounds, cwd: resolve(bounds.cwd, typeof cwd === "string" ? expandHome(cwd) : "") };
  const spelled = BY_ANOTHER_NAME.test(text) || bounds.hidden.some((path) => text.includes(path));
  if (spelled || readings(text).some((word) => touchesHidden(word, from))) return OFF_LIMITS;
  return namesCredentialFile(text) ? NO_CREDENTIALS : undefined;
}

function objectionToReading(tool: string, input: Input, bounds: Bounds): string | undefined {
  const searches = SEARCHES.includes(tool);
  const named = readings([input.path, input.paths, input.file_path].flat());
  if (named.some((place) => /^[a-z][\w+.-]*:\//i.test(place))) return "Panel members may read local paths only.";
  const patterns = readings(tool === "grep" ? input.glob : input.pattern);
  const leaving = patterns.filter((pattern) => pattern.startsWith("/") || CLIMBS.test(pattern));
  const places = [...(named.length === 0 && searches ? ["."] : named), ...leaving];
  if (places.some((place) => touchesHidden(place, bounds))) return OFF_LIMITS;
  const roots = places.map((place) => rootOf(bounds.cwd, place));
  if (roots.some((root) => !bounds.readable.some((folder) => isWithin(folder, root)))) return OUTSIDE;
  if ([...named, ...roots].some(namesCredentialFile)) return NO_CREDENTIALS;
  const tooWide = places.some((place) => (searches || WILDCARD.test(place)) && sweepsHidden(place, bounds));
  return tooWide ? `${OFF_LIMITS} That search would take them in; name a narrower folder.` : undefined;
}

/** Why a call is refused, if it is. */
export function objectionTo(tool: string, input: Input, bounds: Bounds): string | undefined {
  if (!bounds.tools.includes(tool)) return `Panel members may use only these tools: ${bounds.tools.join(", ")}.`;
  return tool === SHELL ? objectionToCommand(input, bounds) : objectionToReading(tool, input, bounds);
}

/** Judges the files that were really read: a host may correct a path, and a search may take in any file. */
export function objectionToSources(files: string[], bounds: Bounds): string | undefined {
  const real = files.map((file) => realPath(resolve(bounds.cwd, expandHome(file))));
  if (real.some((file) => bounds.hidden.some((path) => isWithin(path, file)))) return OFF_LIMITS;
  if ([...files, ...real].some(namesCredentialFile)) return `${NO_CREDENTIALS} That call took one in; narrow it.`;
  return real.every((file) => bounds.readable.some((folder) => isWithin(folder, file))) ? undefined : OUTSIDE;
}
