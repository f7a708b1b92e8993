// Stops an agent, without the loss that a stop can bring.
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from './events.mjs'

const PATIENCE_MS = 20_000

/**
 * The loop takes a prompt out of the inbox some time before it logs it, and a stop in between drops it.
 * So this follows what has been taken, and puts it back.
 */
export class Stopper {
  #ctx
  #takenBySession = new WeakMap() // By id: the messages that have left the inbox and are not in the log yet.
  #toPutBack = new WeakSet() // The sessions whose turn we are stopping.

  constructor(ctx) {
    this.#ctx = ctx
  }

  noteTaken(agent, message) {
    if (!this.#takenBySession.has(agent.session)) {
      this.#takenBySession.set(agent.session, new Map())
    }
    this.#takenBySession.get(agent.session).set(message.id, message)
  }

  noteEvent(session, event) {
    if (event.type === 'user/message') {
      this.#takenBySession.get(session)?.delete(event.data.id)
    } else if (event.type === 'turn/end' && !this.#toPutBack.has(session)) {
      this.#takenBySession.delete(session)
    }
  }

  hasTaken(agent, id) {
    return this.#takenBySession.get(agent.session)?.has(id) ?? false
  }

  /** Waiting messages stay in the inbox. It gives up waiting for a tool that does not end. */
  async stop(agent) {
    if (agent.status === 'idle') {
      return
    }
    this.#toPutBack.add(agent.session)
    agent.cancel({ kind: 'user' }, { keepInbox: true })
    const stopped = agent.whenIdle().then(() => this.#putBack(agent))
    await Promise.race([stopped, sleep(PATIENCE_MS, undefined, { ref: false })])
  }

  async #putBack(agent) {
    const taken = [...(this.#takenBySession.get(agent.session)?.values() ?? [])]
    this.#takenBySession.delete(agent.session)
    this.#toPutBack.delete(agent.session)
    // One of keine's own is still in its queue.
    const typedInDsh = taken.filter(message => message.source.kind === 'user' && !message.source.keine)
    // From DSH 0.3 on, the loop returns them itself, and the inbox rejects a duplicate id.
    const pendingIds = new Set([...agent.inbox.nextTurn, ...agent.inbox.nextStep].map(message => message.id))
    for (const message of typedInDsh.filter(message => !pendingIds.has(message.id)).reverse()) {
      agent.inbox.prepend('next-turn', message)
    }
    await this.#ctx.get('sessions').flush(agent.session)
  }
}

/**
 * An edit that stops the agent takes along what the agent has added to its turn since the preview.
 * It never takes what someone has typed since, or any part of a later turn.
 */
export function onlyTheAgentWentOn(session, seen) {
  let isLaterTurn = false
  for (let seq = seen; seq < session.seq; seq++) {
    const event = session.eventAt(seq)
    if (event.type === 'turn/start') {
      isLaterTurn = true
    }
    if (event.surfaceOp === 'append' && (isLaterTurn || messageOf(event)?.source?.kind === 'user')) {
      return false
    }
  }
  return true
}
