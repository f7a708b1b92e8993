// Takes one claimed edit as far as it can go now.
import { requireImagesGone } from './attachments.mjs'
import { requireFeatures } from './capabilities.mjs'
import { Conflict } from './conflict.mjs'
import { placeSteps, surfaceSlots } from './locating.mjs'
import { useProjections } from './projections.mjs'
import { requireTurnCanStart, sendFirst, storeImages } from './prompts.mjs'
import { hasExpired, waitingEntries } from './queue.mjs'
import { hasLogged, progressOf } from './session.mjs'
import { onlyTheAgentWentOn } from './stopping.mjs'
import { writeSteps } from './writing.mjs'

// What the agent is doing. The last two name the field of an edit's policy that says what to do then.
export const IDLE = 'idle'
export const WORKING = 'working' // In the middle of a step. Only its inbox can be changed.
export const AT_TURN_START = 'at_turn_start'
export const IN_MID_TURN = 'in_mid_turn'

export const DONE = 'done'
export const SENT = 'sent' // The loop has the prompt, and will log it.
export const LATER = 'later'

/** The host holds the edit in memory, and cannot save it. It will take effect, so it must not be given up. */
export class Unsaved extends Error {}

/** One pass over a session's queue. */
export class Pass {
  #ctx
  #agent
  #moment
  #handedOver
  #stopper
  #failures
  #anEarlierEditWaits = false
  #aPromptIsOnItsWay = false

  /** `handedOver` has the ids of the prompts that the loop was given and may not have logged yet. */
  constructor(ctx, agent, moment, handedOver, stopper, failures) {
    this.#ctx = ctx
    this.#failures = failures
    this.#agent = agent
    this.#moment = moment
    this.#handedOver = handedOver
    this.#stopper = stopper
  }

  concerns(entry) {
    if (this.#moment !== WORKING) {
      return true
    }
    return entry.read()?.steps.some(step => step.steers || step.kind === 'unsend') ?? false
  }

  /** Returns DONE, SENT or LATER. Throws Conflict or Unsaved. */
  async apply(entry, edit) {
    const outcome = await this.#advance(entry, edit)
    if (outcome === LATER) {
      this.#anEarlierEditWaits = true
    }
    if (outcome === SENT) {
      this.#aPromptIsOnItsWay = true
    }
    if (outcome === DONE) {
      edit.steps.forEach(step => this.#handedOver.delete(step.prompt?.id))
    }
    return outcome
  }

  async #advance(entry, edit) {
    const agent = this.#agent
    const { policy } = edit
    if (agent.session.header.version < policy.oldest_log_format) {
      throw new Conflict('old-host')
    }

    const { steps, begun } = progressOf(edit, agent.session)
    if (!begun) {
      requireFeatures(edit, this.#failures)
    }
    await this.#flush({ holdsEdit: begun })

    const unsending = steps.find(step => step.kind === 'unsend')
    if (unsending) {
      return this.#unsend(unsending.id, edit.seen)
    }

    const { prompt, steers } = steps.find(step => step.kind === 'send') ?? {}
    if (prompt && this.#loopHas(prompt)) {
      return SENT
    }
    // An edit that has begun always finishes: half of it is worse than all of it, late.
    if (!begun && hasExpired(edit)) {
      throw new Conflict('expired')
    }
    if (policy.stops && !begun && !onlyTheAgentWentOn(agent.session, edit.seen)) {
      throw new Conflict('moved')
    }
    const waitsForTurn = prompt && !steers && this.#aPromptIsOnItsWay // Else it would go ahead of that one.
    if (waitsForTurn || this.#mustWait(policy, steps)) {
      return LATER
    }

    useProjections(agent.session, { steps, begun })
    await requireImagesGone(this.#ctx, agent.session, edit)
    await storeImages(this.#ctx, entry, steps)
    if (prompt && this.#moment === IDLE) {
      await requireTurnCanStart(this.#ctx, agent)
    }
    if (this.#moment !== WORKING && !(await this.#write(policy, steps))) {
      return LATER
    }
    if (!prompt) {
      return DONE
    }
    if (steers && (this.#moment !== IDLE || this.#aPromptIsOnItsWay)) {
      agent.steer(prompt)
    } else {
      sendFirst(agent, prompt)
    }
    this.#handedOver.add(prompt.id)
    return SENT
  }

  async #unsend(id, seen) {
    const agent = this.#agent
    if (this.#stopper.hasTaken(agent, id) || hasLogged(agent.session, id, seen)) {
      throw new Conflict('taken')
    }
    // If keine sent it, its entry goes first: after a crash, that would send it again.
    for (const entry of waitingEntries(agent.session.id)) {
      if (entry.read()?.steps.some(step => step.prompt?.id === id) && entry.claim()) {
        entry.remove()
      }
    }
    this.#handedOver.delete(id)
    agent.inbox.remove(id)
    await this.#flush({ holdsEdit: true })
    return DONE
  }

  #loopHas(prompt) {
    const handedOver = this.#handedOver.has(prompt.id)
    if (handedOver && this.#moment !== IDLE) {
      return true
    }
    this.#agent.inbox.remove(prompt.id) // A crash or a stop may have left it there.
    if (handedOver) {
      this.#handedOver.delete(prompt.id)
      throw new Conflict('not-taken')
    }
    return false
  }

  #mustWait(policy, steps) {
    if (this.#moment === IDLE || this.#moment === WORKING || steps.every(step => step.optional)) {
      return false
    }
    if (policy[this.#moment] === 'hold') {
      throw new Conflict('overtaken')
    }
    return policy[this.#moment] !== 'apply'
  }

  /** False if the steps do not fit yet, and may once an earlier edit has been applied. */
  async #write(policy, steps) {
    const surface = surfaceSlots(this.#agent.session)
    const placedSteps = placeSteps(surface, steps)
    if (!placedSteps) {
      if (this.#anEarlierEditWaits) {
        return false
      }
      throw new Conflict('moved')
    }
    if (placedSteps.length > 0) {
      const ownTurn = this.#moment === IDLE && policy.turn !== 'none'
      try {
        writeSteps(this.#ctx, this.#agent, surface, placedSteps, { ownTurn })
      } finally {
        await this.#flush({ holdsEdit: true })
      }
    }
    return true
  }

  async #flush({ holdsEdit }) {
    try {
      await this.#ctx.get('sessions').flush(this.#agent.session)
    } catch (error) {
      throw holdsEdit ? new Unsaved(error.message) : error
    }
  }
}
