// Starts a turn in an idle session once the boss has written to it. An injection for the next turn
// would only wait for one, and `before_agent_finalize` prolongs no turn that had side effects.

import { stat } from "node:fs/promises";

import { REPORT_MS, runHook } from "./hook.js";

const POLL_MS = 1000;

/** Until the session's next turn, the service asks the hook whenever its journal has changed. */
export function listen({ workspace, where, session }) {
  session.wait = { workspace, where };
}

/** Only a Gateway runs it. A turn's own hooks may start nothing once that turn is over. */
export function wakingService(api, sessions) {
  let timer;
  async function poll() {
    for (const session of [...sessions.values()]) {
      const { wait } = session;
      if (!wait || wait.isAsking || session.turn) continue;
      wait.isAsking = true;
      await look(api, session, wait).catch((error) => {
        api.logger.warn(`oversight cannot wake ${session.key}: ${error}`);
        if (session.wait === wait) session.wait = undefined;
        return ask(wait, { failed: true });
      });
      wait.isAsking = false;
    }
  }
  return {
    id: "oversight-waking",
    start: () => void (timer = setInterval(poll, POLL_MS).unref()),
    stop: () => clearInterval(timer),
  };
}

async function look(api, session, wait) {
  const status = wait.journal && (await stat(wait.journal));
  const stamp = status && `${status.size} ${status.mtimeMs}`;
  if (stamp && stamp === wait.stamp) return;
  const answer = await ask(wait, {});
  if (answer.block) throw new Error(answer.blockReason);
  if (session.wait !== wait || session.turn) return;
  if (answer.wake || !answer.context) session.wait = undefined;
  if (answer.wake) {
    const message = `[oversight] ${answer.context}`;
    await api.runtime.subagent.run({ sessionKey: session.key, message, deliver: true });
  }
  [wait.journal, wait.stamp] = [answer.context, stamp];
}

function ask({ workspace, where }, event) {
  return runHook(workspace, { hook: "listen", event, where }, REPORT_MS);
}
