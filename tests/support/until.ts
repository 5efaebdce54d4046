export { setTimeout as sleep } from "node:timers/promises";
export { until } from "../../cli/lab/until.ts";
