// Applies a session's queue at each moment when the host allows a write.
import { setImmediate as nextTick } from 'node:timers/promises'
import { AT_TURN_START, DONE, IDLE, IN_MID_TURN, LATER, Pass, Unsaved, WORKING } from './applying.mjs'
import { Conflict } from './conflict.mjs'
import { inheritEdits } from './forks/inheriting.mjs'
import { waitingEntries } from './queue.mjs'
import { progressOf } from './session.mjs'
import { onlyTheAgentWentOn } from './stopping.mjs'
import { concernsTitle, followTitle } from './title.mjs'

const AFTER_OTHER_WORK_MS = 20
const AFTER_DISK_ERROR_MS = 2000

/** None of its methods throws. */
export class Drainer {
  #ctx
  #stopper
  #capabilities
  #stopped = false
  #handedOver = new Set()
  #openings = new WeakMap() // By agent: our work as its session opened.
  #maintenance = new WeakMap() // By agent: our latest pass while it was idle.
  #passes = new WeakMap() // By agent: the end of our latest pass of any kind.
  #unsaved = new WeakMap() // By agent: why its session cannot be written to disk.
  #retries = new WeakMap() // By agent: the timer of the next attempt.

  constructor(ctx, stopper, capabilities) {
    this.#ctx = ctx
    this.#capabilities = capabilities
    this.#stopper = stopper
  }

  stop() {
    this.#stopped = true
  }

  whyUnsaved(agent) {
    return this.#unsaved.get(agent)
  }

  async guarded(job) {
    try {
      await job()
    } catch (error) {
      this.#ctx.logger?.warn?.(`keine: ${error?.message}`)
    }
  }

  allThatAreOpen() {
    return this.guarded(() => {
      for (const agent of this.#ctx.get('agents')?.list() ?? []) {
        this.ifIdle(agent)
      }
    })
  }

  asSessionOpens(agent, { reopened }) {
    const opening = this.guarded(() => this.#open(agent, { reopened }))
    this.#openings.set(agent, opening)
    return opening
  }

  async #open(agent, { reopened }) {
    await this.guarded(() => inheritEdits(this.#ctx, agent, { reopened }))
    if (waitingEntries(agent.session.id).length === 0) {
      await this.#followTitle(agent.session)
      return
    }
    // DSH 0.2 awaits this inside its own maintenance. DSH 0.1 does neither, so there the loop must be kept out.
    if (!(await this.#drainInMaintenance(agent))) {
      await this.#drain(agent, IDLE)
    }
  }

  beforeStep(agent, step) {
    return this.guarded(async () => {
      await this.#openings.get(agent)
      if (this.#anEditAsksToStop(agent)) {
        this.guarded(() => this.#stopper.stop(agent)) // The turn cannot end while this listener waits.
      } else {
        await this.#drain(agent, step > 1 ? IN_MID_TURN : AT_TURN_START)
      }
    })
  }

  /** What need not wait for the agent's next step: to stop it, to steer it, or to take a prompt out of its inbox. */
  ifWorking(agent) {
    return this.guarded(async () => {
      if (agent.status === 'idle') {
        return
      }
      await this.#drain(agent, WORKING)
      if (this.#anEditAsksToStop(agent)) {
        await this.#stopper.stop(agent)
      }
    })
  }

  #anEditAsksToStop({ session }) {
    return waitingEntries(session.id).some(entry => {
      const edit = entry.read()
      return edit?.policy.stops && !progressOf(edit, session).begun && onlyTheAgentWentOn(session, edit.seen)
    })
  }

  afterEvent(session, event) {
    return this.guarded(async () => {
      this.#stopper.noteEvent(session, event)
      if (concernsTitle(session, event)) {
        await nextTick() // Nothing can be appended while an event is being announced.
        await this.#followTitle(session)
      }
    })
  }

  async #followTitle(session) {
    if (followTitle(this.#ctx, session)) {
      await this.#ctx.get('sessions').flush(session)
    }
  }

  ifIdle(agent) {
    return this.guarded(async () => {
      await this.#maintenance.get(agent)
      if (this.#stopped || agent.status !== 'idle' || waitingEntries(agent.session.id).length === 0) {
        return
      }
      if (!(await this.#drainInMaintenance(agent))) {
        // Other maintenance is running, such as /compact, and no event tells of its end.
        this.guarded(async () => {
          await agent.whenIdle()
          this.#retryIn(AFTER_OTHER_WORK_MS, agent)
        })
      }
    })
  }

  /** False if the agent has other work. */
  async #drainInMaintenance(agent) {
    let maintenance
    try {
      maintenance = agent.runMaintenance(() => this.guarded(() => this.#drain(agent, IDLE)))
    } catch {
      return false
    }
    this.#maintenance.set(agent, maintenance)
    await maintenance
    return true
  }

  #retryIn(milliseconds, agent) {
    clearTimeout(this.#retries.get(agent))
    const timer = setTimeout(() => this.ifIdle(agent), milliseconds)
    timer.unref()
    this.#retries.set(agent, timer)
  }

  /** Passes take turns, or two could hand the same prompt to the loop. */
  #drain(agent, moment) {
    const draining = Promise.resolve(this.#passes.get(agent)).then(() => this.#drainNow(agent, moment))
    this.#passes.set(agent, Promise.allSettled([draining]))
    return draining
  }

  async #drainNow(agent, moment) {
    const entries = waitingEntries(agent.session.id)
    const failures = entries.length > 0 ? (await this.#capabilities.getReport()).failures : {}
    const pass = new Pass(this.#ctx, agent, moment, this.#handedOver, this.#stopper, failures)
    for (const entry of entries) {
      const edit = pass.concerns(entry) && this.#claim(agent, entry)
      if (edit && !(await this.#settle(agent, entry, pass.apply(entry, edit)))) {
        return
      }
    }
    if (moment === WORKING) {
      return
    }
    this.#unsaved.delete(agent)
    if (entries.length > 0) {
      await this.#followTitle(agent.session)
    }
  }

  #claim(agent, entry) {
    try {
      return entry.claim()
    } catch (error) {
      entry.annotate('host-error', String(error?.message))
      this.#retryIn(AFTER_DISK_ERROR_MS, agent)
      throw error
    }
  }

  /** Files the entry by its outcome. False if the entries after it have to wait. */
  async #settle(agent, entry, applying) {
    try {
      const outcome = await applying
      if (outcome === DONE) {
        entry.remove()
      } else if (outcome === LATER) {
        entry.release()
      }
      return true
    } catch (error) {
      if (error instanceof Conflict) {
        entry.annotate(error.code, error.message)
        entry.hold()
        return true
      }
      if (error instanceof Unsaved) {
        // The claim stays, so that nobody can drop the edit. It ends with this process, as the unsaved events do.
        this.#unsaved.set(agent, error.message)
        this.#retryIn(AFTER_DISK_ERROR_MS, agent)
        return false
      }
      entry.annotate('host-error', String(error?.message))
      entry.release()
      return false
    }
  }
}
