import type { OmpApi } from "../types.ts";

/** For the few abilities that nothing else shows. An omp that does not give its version is taken to be a new one. */
export function isOlderThan(omp: OmpApi, version: string): boolean {
  const installed: string | undefined = omp.pi.VERSION;
  return installed !== undefined && installed.localeCompare(version, "en", { numeric: true }) < 0;
}
