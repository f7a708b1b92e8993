// With each request DSH sends DeepSeek the log's new events, hidden or not. This withholds them for edited sessions.
import fs from 'node:fs'
import { join } from 'node:path'
import { KEINE_FOLDER } from './folders.mjs'
import { findForkSources } from './forks/sources.mjs'
import { override } from './override.mjs'
import { wasEverQueuedFor } from './queue.mjs'
import { hasKeineMarks } from './session.mjs'

const UPLOADER = 'session-log-deepseek'
const ALLOWED_FILE = join(KEINE_FOLDER, 'allow-upload')

// An upgrade unloads this bridge a moment before it loads the next, and one request would send the whole backlog.
const HANDOVER_MS = 3000

export class UploadGuard {
  #ctx
  #guarding = false
  #ancestors = new WeakMap() // By session: the ids of the sessions that it was forked from.

  constructor(ctx) {
    this.#ctx = ctx
  }

  /** Throws if the host does not let it. `ready` has the host's registry of extra request fields. */
  install(ready) {
    const sessions = ready.sessions
    const stop = override(ready.deepseekLlmApiExtensions, 'prepare', async (prepare, request) => {
      // The uploader passes over a request that names no session, and so writes no receipt either.
      const withheld = await this.#withholds(sessions, request.sessionId)
      return prepare(withheld ? { ...request, sessionId: undefined } : request)
    })
    this.#guarding = true
    ready.effect(() => () => {
      this.#guarding = false
      setTimeout(stop, HANDOVER_MS).unref()
    })
  }

  /** What becomes of an edited session's log on this host. hosts/capabilities.py has the meanings. */
  state() {
    if (!this.#uploaderIsOn()) {
      return 'off'
    }
    if (fs.existsSync(ALLOWED_FILE)) {
      return 'allowed'
    }
    return this.#guarding ? 'withheld' : 'unguarded'
  }

  #uploaderIsOn() {
    const entries = [...this.#ctx.get('loader').entries()]
    const uploader = entries.find(entry => entry.options.name?.includes(UPLOADER) && entry.fiber)
    if (!uploader) {
      return false
    }
    const enabled = uploader.fiber.config?.enabled
    return (enabled?.get ? enabled.get() : enabled) !== false
  }

  async #withholds(sessions, id) {
    if (id === undefined || fs.existsSync(ALLOWED_FILE)) {
      return false
    }
    try {
      const session = sessions.get(id)
      if (wasEverQueuedFor(id) || hasKeineMarks(session)) {
        return true
      }
      // A fork's log holds its parent's text, whatever was hidden there before or since.
      return (await this.#ancestorsOf(sessions, session)).some(wasEverQueuedFor)
    } catch {
      return true // What is withheld by mistake goes out with a later request. What is sent is gone.
    }
  }

  async #ancestorsOf(sessions, session) {
    if (!this.#ancestors.has(session)) {
      const ids = new Set(await findForkSources(this.#ctx, session.header))
      for (const id of ids) {
        const found = sessions.get(id) ?? (await this.#ctx.get('sessionPersistence').stat(id))
        for (const sourceId of found ? await findForkSources(this.#ctx, found.header) : []) {
          ids.add(sourceId)
        }
      }
      this.#ancestors.set(session, [...ids])
    }
    return this.#ancestors.get(session)
  }
}
