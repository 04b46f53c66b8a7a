/** The caller's end of a webhook. */

import { upgradeEvent } from "../../compat/index.js";
import { ParseError } from "../../core/wire.js";
import { JSONParseError, UnauthenticatedError } from "../../errors.js";
import { NOTIFICATION_TOKEN_HEADER } from "../../protocol.js";
import { equalInConstantTime } from "../../server/api-keys.js";
import { WRONG_TOKEN } from "../../tables/push.js";
import { StreamResponse } from "../../types.js";
import { invalid } from "../identity.js";

/**
 * Checks and reads the notifications for webhooks that were registered with `token`.
 * It may be the config's `token`, or the `credentials` of its `authentication`.
 */
export class WebhookReceiver {
  readonly #token: string;

  constructor(token: string) {
    if (!token) throw new Error("A webhook's token must not be empty.");
    this.#token = token;
  }

  /**
   * The event in a request from a 1.0 or a 0.3 agent.
   * Rejects with an `A2AError` whose `httpStatus` is the one to answer with.
   */
  async read(request: Request): Promise<StreamResponse> {
    const given = [
      request.headers.get(NOTIFICATION_TOKEN_HEADER) ?? "",
      request.headers.get("authorization")?.replace(/^\S* */, "") ?? "",
    ];
    const isRight = (token: string) => equalInConstantTime(this.#token, token);
    if (!given.some(isRight)) throw new UnauthenticatedError(WRONG_TOKEN);
    try {
      return StreamResponse.parse(upgradeEvent(await request.json()));
    } catch (cause) {
      if (cause instanceof ParseError) throw invalid(cause.path, cause.description);
      throw new JSONParseError("The notification is not JSON.", { cause });
    }
  }
}
