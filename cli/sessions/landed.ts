// Whether the work in a directory looks to have landed. No git check can know, which is why `retire` keeps a copy.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { attempt } from "../../shared/state/read.ts";

const MOST_BRANCHES = 20;
const MOST_COMMITS = 500;

type Git = (args: string[], input?: string) => string | undefined;

/** Whether the branch has HEAD's changes in other commits: rebased, or squashed into one. */
function hasTheChanges(git: Git, branch: string): boolean {
  const base = git(["merge-base", "HEAD", branch])?.trim();
  if (!base) return false;
  if (git(["rev-list", "--cherry-pick", "--right-only", "--no-merges", `${branch}...HEAD`]) === "") return true;
  const changed = (to: string, from = "HEAD"): string[] =>
    git(["diff", "--name-only", "--no-renames", from, to])?.split("\n").filter(Boolean) ?? [];
  const differing = changed(branch);
  if (!changed("HEAD", base).some((file) => differing.includes(file))) return true;
  const patchIds = (args: string[]): string => git(["patch-id", "--stable"], git(args) ?? "") ?? "";
  const [whole] = patchIds(["diff", base, "HEAD"]).split(" ");
  return Boolean(whole) && patchIds(["log", "-p", `-${MOST_COMMITS}`, `${base}..${branch}`]).includes(`${whole} `);
}

/** Why the work cannot be shown to have landed, if it cannot. */
export function doubtAbout(cwd: string | undefined): string | undefined {
  if (!cwd) return "its working directory is not known";
  if (!existsSync(cwd)) return undefined;
  const git: Git = (args, input) =>
    attempt(() =>
      execFileSync("git", ["--no-optional-locks", "-C", cwd, ...args], {
        encoding: "utf8",
        stdio: "pipe",
        input,
        maxBuffer: 256 << 20,
      }),
    );
  const changes = git(["status", "--porcelain", "--untracked-files=normal"]);
  if (changes === undefined)
    return `${cwd} is not a git tree that can be read, so nothing shows that the work is saved`;
  if (changes) return `${cwd} has changes that are not committed`;
  if (git(["rev-list", "-1", "HEAD", "--not", "--remotes"]) === "") return undefined;
  const branches = git([
    "for-each-ref",
    `--count=${MOST_BRANCHES}`,
    "--sort=-committerdate",
    "--format=%(refname)",
    "refs/remotes",
  ]);
  return branches?.split("\n").some((branch) => branch && hasTheChanges(git, branch))
    ? undefined
    : `${cwd} has commits that are not pushed`;
}
