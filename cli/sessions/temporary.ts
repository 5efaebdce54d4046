// Sessions that are kept in a temp folder get deleted.
import { tmpdir } from "node:os";
import { isWithin } from "../../shared/state/paths.ts";
import { realPath } from "../../shared/state/read.ts";
import { say } from "../command.ts";

export function warnIfTemporary(path: string, advice: string): void {
  const root = [tmpdir(), "/tmp", "/var/tmp", "/dev/shm"].find((folder) => isWithin(realPath(folder), realPath(path)));
  if (root) say(`warning: ${path} lies under the temp folder ${root}, where sessions get deleted. ${advice}`);
}
