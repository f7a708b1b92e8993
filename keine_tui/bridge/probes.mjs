// @ts-check
// One probe for each feature. A probe throws if the host cannot support its feature, and never stores anything.
// hosts/capabilities.py has the same feature names.
/** @import { Context, Session } from './host.js' */
import { createDetachedSession } from './detached.mjs'
import { hideStep, renameStep, replayStep, rewordStep } from './forks/steps.mjs'
import { placeOf, placeSteps, surfaceSlots } from './locating.mjs'
import { requestRebuild } from './sections.mjs'
import { Writer } from './writer.mjs'

const SESSION_ID = 'keine-tui-probe'
const CONTENT = [{ type: 'text', text: 'probe' }]
const CALL = { type: 'tool-call', id: 'call', name: 'probe', arguments: '{}' }
const PROMPT = { id: 'prompt', role: 'user', content: CONTENT, source: { kind: 'user' } }
const REPLY = { id: 'reply', role: 'assistant', content: [CALL], source: { kind: 'model', provider: 'p', model: 'm' } }
const RESULT_SOURCE = { kind: 'tool', callId: CALL.id }
const RESULT = { id: 'result', role: 'tool', content: CONTENT, toolCallId: CALL.id, source: RESULT_SOURCE }

/**
 * Probes that write to a detached session. Their results hold for the lifetime of the host.
 * @type {Record<string, (ctx: Context) => void>}
 */
export const SESSION_PROBES = {
  edit(ctx) {
    const session = createSessionWithPrompt(ctx)
    const step = hideStep(createMark(0), getLastMessageRange(session), 'hidden')
    applyStep(ctx, session, step)
    const messages = [...session.surface.nodes].map(seq => session.deriveEventMessage(session.eventAt(seq)))
    if (messages.map(message => message?.content[0].text).join() !== 'hidden') {
      throw new Error('a replacement does not hide the message that it covers')
    }
    createDetachedSession(ctx, SESSION_ID, { seed: session.snapshotEvents() })
  },

  'own-turn'(ctx) {
    const session = createSessionWithPrompt(ctx)
    const reply = { event: { type: 'assistant/message', data: {} }, message: REPLY }
    const result = { event: { type: 'tool/result', data: {} }, message: RESULT }
    const script = [reply, result].map(node => ({ node, message: node.message }))
    session.append('turn/start', { turn: 1 })
    applyStep(ctx, session, replayStep(createMark(0), getLastMessageRange(session), [], script))
    applyStep(ctx, session, rewordStep(createMark(1), getLastMessageRange(session), result, RESULT))
    applyStep(ctx, session, renameStep(createMark(2), 'probe', ''))
    session.append('turn/end', { turn: 1, reason: { kind: 'completed' } })
    createDetachedSession(ctx, SESSION_ID, { seed: session.snapshotEvents() })
  },

  'title-guard'(ctx) {
    const session = createSessionWithPrompt(ctx)
    session.append('session/title', { title: 'probe', messageSeqs: [session.seq - 1], source: { kind: 'fallback' } })
  },

  'system-prompt'(ctx) {
    const session = createDetachedSession(ctx, SESSION_ID)
    if (session.surface.systemNodes) {
      requestRebuild(session, { turn: 1, step: 1 })
    }
  },
}

/**
 * The methods that a feature needs and that cannot be called without side effects, as `service.method`.
 * `agent` and `inbox` stand for those of an open session, so they are checked only once a session is open.
 * @type {Record<string, string[]>}
 */
export const REQUIRED_METHODS = {
  edit: ['sessions.get', 'sessions.flush', 'agents.get', 'agent.runMaintenance', 'agent.whenIdle'],
  send: ['agent.followup', 'agent.steer', 'inbox.remove', 'inbox.prepend'],
  images: ['attachments.admitPromptContent'],
  stop: ['agent.cancel', 'agent.whenIdle', 'inbox.prepend'],
  copy: ['sessionPersistence.create', 'sessionPersistence.stat', 'attachments.readImage', 'attachments.saveImage'],
  wake: ['sessionController.resolveAgent'],
  draft: ['llm.stream'],
  'fork-guard': ['sessionQuery.observeSession', 'sessionPersistence.list', 'inbox.remove', 'inbox.replace'],
}

/** @param {Context} ctx */
function createSessionWithPrompt(ctx) {
  const session = createDetachedSession(ctx, SESSION_ID)
  session.append('user/message', PROMPT, { surfaceOp: 'append' })
  return session
}

/** @param {number} stepIndex */
function createMark(stepIndex) {
  return { key: `probe.${stepIndex}`, edit: 'probe', op: 'delete' }
}

/** @param {Session} session */
function getLastMessageRange(session) {
  const slots = surfaceSlots(session)
  return placeOf(slots, slots.length - 1, slots.length)
}

/**
 * @param {Context} ctx
 * @param {Session} session
 * @param {object} step
 */
function applyStep(ctx, session, step) {
  const slots = surfaceSlots(session)
  new Writer(ctx, session, new Map(slots.map(slot => [slot, slot.seq])), 1).write(placeSteps(slots, [step]))
}
