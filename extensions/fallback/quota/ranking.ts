// Ranks one router's equals, and keeps track of whether its prompt cache is warm.
import { type Asker, equalOf, equalsOf } from "../../../shared/choice/equals.ts";
import { type Ranked, rank } from "../../../shared/choice/rank.ts";
import type { Context } from "../../../shared/hosts/types.ts";
import { isAmong, sameName } from "../../../shared/models.ts";
import { classOf } from "../../../shared/policy/routes.ts";
import type { FollowedPolicy } from "../../../shared/session/policy.ts";
import { askerOf, roleOf } from "./asker.ts";

/** The shortest time for which a provider keeps a prompt in its cache. */
const CACHE_MS = 300_000;

export interface RankedSubject {
  /** The primary first. */
  route(): string[];
  live(): string;
  /** It was launched on a class, so the first of its route is only where it is now. */
  followsClass?(): boolean;
}

export interface Ranking {
  /** The best first. */
  equals(ctx: Context): Ranked[];
  /** Whether quota and money give no reason to look beyond the primary. */
  keepsPrimary(ctx: Context, primary: string): boolean;
  markCacheWarm(): void;
  markCacheCold(): void;
}

export function createRanking(policy: FollowedPolicy, { route, live, followsClass }: RankedSubject): Ranking {
  /** When the live model last had the conversation. A launch has just been chosen for. */
  let cachedAt = Date.now();

  /** Only a session that follows a class leaves a working model for its quota. */
  const staysPut = (): boolean => Date.now() - cachedAt < CACHE_MS || !followsClass?.();
  const asker = (ctx: Context): Asker => askerOf(ctx, followsClass?.() ? undefined : route()[0], live());

  return {
    equals(ctx) {
      const session = asker(ctx);
      const members = followsClass?.() ? classOf(policy.current(), live())?.members : undefined;
      const models = members?.filter((model) => isAmong(route(), model)) ?? route();
      const equals = equalsOf(models, policy.current(), session, Date.now());
      const warm = staysPut() ? models.find((model) => sameName(model, live())) : undefined;
      return rank(equals, { primary: session.primary, warm }, Date.now());
    },
    keepsPrimary(ctx, primary) {
      if (roleOf(ctx) === "owner") return true;
      const { isPaid, hold } = equalOf(primary, policy.current(), asker(ctx), Date.now());
      return !isPaid && !hold && staysPut();
    },
    markCacheWarm() {
      cachedAt = Date.now();
    },
    markCacheCold() {
      cachedAt = 0;
    },
  };
}
