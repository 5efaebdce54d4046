// The hosts, by name.
import { OMP } from "./omp/profile.ts";
import { PI } from "./pi/profile.ts";
import type { HostName, Profile } from "./types.ts";

export const PROFILES: Record<HostName, Profile> = { omp: OMP, pi: PI };
export const HOSTS: HostName[] = ["omp", "pi"];

export function toolsFor({ readOnlyTools }: Profile, shell: boolean): string[] {
  return shell ? [...readOnlyTools, "bash"] : readOnlyTools;
}
