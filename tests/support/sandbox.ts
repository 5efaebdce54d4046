// A real bubblewrap sandbox, with its own process ids and host name.
import type { Rig } from "./rig.ts";

/** Only the working directory, the hosts' own folders and `writable` can be written. */
export function sandbox(rig: Rig, ...writable: string[]) {
  const folders = [rig.path("work"), rig.path("tmp"), rig.path("home/.omp"), rig.path("home/.pi"), ...writable];
  return [
    ...["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"],
    ...["--unshare-pid", "--unshare-uts", "--hostname", "sandbox"],
    ...folders.flatMap((folder) => ["--bind", folder, folder]),
  ];
}
