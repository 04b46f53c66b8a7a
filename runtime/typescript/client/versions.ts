/** Copes with a card that claims one protocol version while its agent speaks the other. */

import { NOT_OFFERED, WRONG_VERSION } from "../tables/client.js";
import { isAmong } from "./errors.js";
import type { ClientInterceptor, Proceed } from "./transport.js";

/** The interceptor that tries the other version when a method is unknown, until one works. */
export function otherVersion(other: Proceed): ClientInterceptor {
  let working: Proceed | undefined;
  const remembering = (proceed: Proceed) => (answer: unknown) => {
    working = proceed;
    return answer;
  };
  return (call, claimed) =>
    working?.(call) ??
    claimed(call).then(remembering(claimed), (error) => {
      // 0.3 would lose the tenant.
      if (!isAmong(error, WRONG_VERSION) || (call.request as { tenant?: string }).tenant)
        throw error;
      return other(call).then(remembering(other), (second) => {
        throw isAmong(second, [...WRONG_VERSION, ...NOT_OFFERED]) ? error : second;
      });
    });
}
