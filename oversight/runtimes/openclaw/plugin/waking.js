// Starts a turn in an idle session once the boss has written to it. An injection for the next turn
// would only wait for one, and `before_agent_finalize` prolongs no turn that had side effects.

import { stat } from "node:fs/promises";

import { REPORT_MS, runHook } from "./hook.js";

const POLL_MS = 1000;

/** Until the session's next turn, asks the hook whenever the run's journal has changed. */
export function listen(api, { workspace, where, session }) {
  const wait = (session.wait = {});
  const isWaiting = () => session.wait === wait && !session.turn;
  async function look() {
    const stamp = wait.journal && (await stampOf(wait.journal));
    if (!isWaiting()) return;
    if (!stamp || stamp !== wait.stamp) {
      const answer = await runHook(workspace, { hook: "listen", where }, REPORT_MS);
      if (answer.block) throw new Error(answer.blockReason);
      if (!isWaiting() || !answer.context) return;
      if (answer.wake) {
        const message = `[oversight] ${answer.context}`;
        await api.runtime.subagent.run({ sessionKey: session.key, message, deliver: true });
        return;
      }
      [wait.journal, wait.stamp] = [answer.context, stamp];
    }
    later();
  }
  function later() {
    const failed = (error) => {
      api.logger.warn(`oversight cannot wake ${session.key}: ${error}`);
      runHook(workspace, { hook: "listen", event: { failed: true }, where }, REPORT_MS);
    };
    // Unreferenced, so that `openclaw agent --local` still exits.
    setTimeout(() => look().catch(failed), POLL_MS).unref();
  }
  later();
}

async function stampOf(file) {
  const { size, mtimeMs } = await stat(file);
  return `${size} ${mtimeMs}`;
}
