// Writes an edit's steps to a session: all of them, or none.
import { Conflict } from './conflict.mjs'
import { canOpenTurn, currentTodos, scratchSession } from './session.mjs'
import { Writer } from './writer.mjs'

const STAND_IN = { type: 'user/message', data: { id: 'stand-in', role: 'user', content: [], source: { kind: 'user' } } }

/** Nothing in here waits, so the session cannot move between the first event and the last. */
export function writeSteps(ctx, agent, surface, placedSteps, { ownTurn }) {
  if (ownTurn && !(agent.phase?.kind === 'maintenance' && canOpenTurn(agent))) {
    throw new Conflict('no-own-turn')
  }
  try {
    rehearse(ctx, agent.session, surface, placedSteps)
    const seqs = new Map(surface.map(slot => [slot, slot.seq]))
    const write = turn => new Writer(ctx, agent.session, seqs, turn).write(placedSteps)
    if (ownTurn) {
      inOwnTurn(agent, write)
    } else {
      write()
    }
  } catch (error) {
    throw new Conflict('refused', error.message)
  }
}

/** A session has no rollback. So the same events first go to a scratch one, where a refusal costs nothing. */
function rehearse(ctx, session, surface, placedSteps) {
  const covered = new Set()
  const rewrittenResults = new Set()
  for (const placed of placedSteps) {
    placed.covered.forEach(slot => covered.add(slot))
    if (placed.step.writes?.[0].type === 'tool/result') {
      rewrittenResults.add(placed.covered[0])
    }
  }

  const scratch = scratchSession(ctx)
  const seqs = new Map()
  for (const slot of surface.filter(slot => covered.has(slot))) {
    // The host compares a rewritten result with the old one. Any other message only has to be there.
    const { type, data } = rewrittenResults.has(slot) ? session.eventAt(slot.seq) : STAND_IN
    seqs.set(slot, scratch.append(type, data, { surfaceOp: 'append' }).seq)
  }
  new Writer(ctx, scratch, seqs, 1).write(placedSteps)
}

function inOwnTurn(agent, write) {
  const { session, phase } = agent
  const todos = currentTodos(session)
  const turn = phase.lastTurn + 1
  session.append('turn/start', { turn })
  phase.lastTurn = turn
  try {
    if (todos) {
      session.append('todo/write', { todos })
    }
    write(turn)
  } finally {
    session.append('turn/end', { turn, reason: { kind: 'completed' } })
  }
}
