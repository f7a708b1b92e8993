// @ts-check
// Reports which of keine's features work on this host. hosts/capabilities.py parses the report.
/** @import { Context } from './host.js' */
import { join } from 'node:path'
import { Conflict } from './conflict.mjs'
import { importSessionModules } from './detached.mjs'
import { writeAtomically } from './files.mjs'
import { BUILD, KEINE_FOLDER } from './folders.mjs'
import { REQUIRED_METHODS, SESSION_PROBES } from './probes.mjs'
import { logFormatOf } from './session.mjs'
import { getSessionStore } from './stores.mjs'

const REPORT_PATH = join(KEINE_FOLDER, 'capabilities.json')
const FORMAT = 1

export class CapabilityReporter {
  #ctx
  #uploadGuard
  /** @type {Set<string>} */
  #passedProbes = new Set()
  /** @type {string | undefined} */
  #version
  /** @type {number | undefined} */
  #logFormat
  #publishedJson = ''
  #isUnloaded = false

  /**
   * @param {Context} ctx
   * @param {{ state(): string }} uploadGuard
   */
  constructor(ctx, uploadGuard) {
    this.#ctx = ctx
    this.#uploadGuard = uploadGuard
    ctx.effect(() => () => {
      this.#isUnloaded = true
    })
  }

  /** Return the report. `failures` maps each feature that does not work to the cause. A failed probe runs again. */
  async getReport() {
    const ctx = this.#ctx
    /** @type {Record<string, string>} */
    const failures = {}
    /** @type {(feature: string, probe: () => unknown) => Promise<void>} */
    const runProbe = async (feature, probe) => {
      try {
        await probe()
      } catch (error) {
        failures[feature] ??= error instanceof Error ? error.message : String(error)
      }
    }

    await runProbe('edit', async () => {
      await importSessionModules(ctx)
      this.#logFormat ??= logFormatOf(ctx)
    })
    for (const [feature, probe] of Object.entries(SESSION_PROBES)) {
      if (!this.#passedProbes.has(feature)) {
        await runProbe(feature, () => {
          probe(ctx)
          this.#passedProbes.add(feature)
        })
      }
    }
    for (const [feature, methodPaths] of Object.entries(REQUIRED_METHODS)) {
      await runProbe(feature, () => requireMethods(ctx, methodPaths))
    }
    if (ctx.get('webServer') && !ctx.get('clientModules')?.clientPath?.('keine-tui')) {
      failures['window-guard'] = ''
    }
    if (ctx.get('sessionSearch')) {
      failures['search-guard'] = '' // The index is built from the raw log, and the host has no hook to filter it.
    }

    this.#version ??= await findHostVersion(ctx)
    const store = getSessionStore(ctx.get('sessionPersistence')).kind
    return { version: this.#version, logFormat: this.#logFormat, store, upload: this.#uploadGuard.state(), failures }
  }

  /** Store the report, so that keine knows this host while it is stopped or has no route. */
  async publishReport() {
    await this.#ctx.get('loader').await() // A service that is still starting would be reported as missing.
    const json = JSON.stringify({ format: FORMAT, build: BUILD, ...(await this.getReport()) })
    // A host that is shutting down, or whose profile has no sessions, says nothing about the one that applies edits.
    const runsSessions = !this.#isUnloaded && this.#ctx.get('sessions') && this.#ctx.get('agents')
    if (runsSessions && json !== this.#publishedJson) {
      writeAtomically(REPORT_PATH, json)
      this.#publishedJson = json
    }
  }
}

/**
 * Throw Conflict if `edit` needs a feature that is in `failures`. It may have been queued for another host.
 * @param {{ policy: { turn: string }, steps: { kind: string }[] }} edit
 * @param {Record<string, string>} failures
 */
export function requireFeatures({ policy, steps }, failures) {
  const usesInbox = steps.some(step => step.kind === 'send' || step.kind === 'unsend')
  const features = ['edit', ...(policy.turn === 'none' ? [] : ['own-turn']), ...(usesInbox ? ['send'] : [])]
  const failedFeature = features.find(feature => feature in failures)
  if (failedFeature) {
    throw new Conflict('unsupported-host', failures[failedFeature])
  }
}

/**
 * @param {Context} ctx
 * @param {string[]} methodPaths
 */
function requireMethods(ctx, methodPaths) {
  const [agent] = ctx.get('agents').list()
  for (const path of methodPaths) {
    const [ownerName, methodName] = path.split('.')
    const belongsToAgent = ownerName === 'agent' || ownerName === 'inbox'
    if ((belongsToAgent && !agent) || (ownerName === 'sessionController' && !ctx.get('webServer'))) {
      continue // Without a web server, no request can ask the host to open a session.
    }
    const owner = belongsToAgent ? { agent, inbox: agent.inbox }[ownerName] : ctx.get(ownerName)
    if (typeof owner?.[methodName] !== 'function') {
      throw new TypeError(`${path} is not a function`)
    }
  }
}

/**
 * Return DSH's version, or an empty string. It is only displayed: no behaviour depends on it.
 * @param {Context} ctx
 * @returns {Promise<string>}
 */
async function findHostVersion(ctx) {
  try {
    const version = ctx.get('profileContext')?.runtimeVersion
    return version ?? (await ctx.get('loader').import('@deepseek-ai/dsh-llm')).APP_IDENTITY.version
  } catch {
    return ''
  }
}
