// The JSON formats that evenkeel stores. A change to one needs a new version and a migration.
import { type Static, Type } from "@sinclair/typebox";

const Version = Type.Literal(1);
const EpochMs = Type.Number({ minimum: 0, maximum: 8e15 });

export const Owner = Type.Object({ pid: Type.Integer({ minimum: 1 }), start: Type.String() });
export type Owner = Static<typeof Owner>;

/** cooldowns/<model>.json */
export const Cooldown = Type.Object({
  version: Version,
  model: Type.String(),
  kind: Type.String(),
  reason: Type.String(),
  at: EpochMs,
  until: EpochMs,
  /** Whether `until` is the provider's word or our guess. */
  stated: Type.Boolean(),
  /** How many cooldowns in a row have ended in another failure. */
  repeats: Type.Integer({ minimum: 0 }),
});
export type Cooldown = Static<typeof Cooldown>;

/** The entry in a Pi session that remembers the primary while an equal stands in. */
export const StandIn = Type.Object({
  version: Version,
  primary: Type.String(),
  standIn: Type.String(),
  thinking: Type.String(),
});
export type StandIn = Static<typeof StandIn>;
