// Follows the turns under way, so that a halt reaches one in mid-command or mid-request.

import { GATE_MS, haltStamp, runHook } from "./hook.js";

const POLL_MS = 250;

/** The session's turn, begun here if this is the first that we hear of it. */
export function turnOf(place, runId, logger) {
  const { session } = place;
  if (!session.turn || session.turn.runId !== runId) {
    endTurn(session);
    const turn = { runId, sessionId: session.id, stamp: haltStamp(place.workspace) };
    turn.timer = setInterval(() => lookForHalt(place, turn, logger), POLL_MS).unref();
    session.turn = turn;
  }
  return session.turn;
}

export function endTurn(session) {
  clearInterval(session.turn?.timer);
  session.turn = undefined;
}

export function markHalted(turn) {
  turn.halted = true;
  turn.opening = undefined; // whatever it said no longer holds
  clearInterval(turn.timer);
}

/** No hook's answer ends a turn, so a halted model would go on trying. */
export async function abortTurn(session, turn, logger) {
  markHalted(turn);
  try {
    const { abortAgentHarnessRun } = await import("openclaw/plugin-sdk/agent-harness");
    if (session.turn === turn) abortAgentHarnessRun(turn.sessionId);
  } catch (error) {
    logger.error(
      `oversight refuses the calls of ${session.key}, but cannot end its turn: ${error}`,
    );
  }
}

async function lookForHalt({ workspace, where, session }, turn, logger) {
  const stamp = haltStamp(workspace);
  if (stamp === turn.stamp || turn.isAsking) return;
  [turn.stamp, turn.isAsking] = [stamp, true];
  const answer = await runHook(workspace, { hook: "halt_check", where }, GATE_MS);
  turn.isAsking = false;
  if (answer.context) session.notes.push(answer.context);
  if (answer.halt) await abortTurn(session, turn, logger);
}
