// The host that an extension is connected to.
import type { EndOfRun } from "./omp/end-of-run.ts";
import type { Internals } from "./omp/internals.ts";
import type { Connected, OmpApi, PiHost } from "./types.ts";

export type OmpHost = Connected<"omp", OmpApi> & { internals: Internals; endOfRun: EndOfRun };
export type Host = OmpHost | PiHost;
