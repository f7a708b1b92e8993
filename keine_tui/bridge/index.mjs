// keine's bridge: a DSH plugin that applies keine's queued edits to their sessions, with keine open or closed.
// Each edit says what to write, and when. It also keeps what was hidden out of forks, the title, DSH's window and
// DSH's upload, and writes copies of sessions. See docs/bridge.md.
//
// No fault in here may reach the host: a listener that throws loses the user's prompt.
import { CapabilityReporter } from './capabilities.mjs'
import { Copier } from './copies.mjs'
import { importSessionModules } from './detached.mjs'
import { draftWithModel } from './drafting.mjs'
import { Drainer } from './drainer.mjs'
import { recordForkSources, trackForkRequests } from './forks/sources.mjs'
import { serveOutline } from './outline.mjs'
import { projectedMessages } from './projections.mjs'
import { readingOf } from './reading.mjs'
import { publishLackOfRoute, serve } from './route.mjs'
import { restoreHiddenSections } from './sections.mjs'
import { canOpenTurn } from './session.mjs'
import { Stopper } from './stopping.mjs'
import { publishAttachments, publishSessions, publishStorages } from './stores.mjs'
import { Streams } from './stream.mjs'
import { UploadGuard } from './upload.mjs'

// Until all of these exist the host is still starting, and could only answer with errors.
const ROUTE_NEEDS = ['webServer', 'agents', 'sessions', 'sessionController']
const JSON_STORAGE = 'storage.backend.json'

export function apply(ctx) {
  const stopper = new Stopper(ctx)
  const streams = new Streams()
  const upload = new UploadGuard(ctx)
  const capabilities = new CapabilityReporter(ctx, upload)
  const drainer = new Drainer(ctx, stopper, capabilities)
  ctx.effect(() => () => drainer.stop())

  ctx.inject(['deepseekLlmApiExtensions', 'sessions'], ready => {
    drainer.guarded(() => upload.install(ready))
  })

  drainer.guarded(() => capabilities.publishReport())
  ctx.on('agent/created', () => {
    drainer.guarded(() => capabilities.publishReport()) // Only now can the agent's own methods be checked.
  })

  ctx.on('agent/created', ({ agent, source }) => drainer.asSessionOpens(agent, { reopened: source === 'resume' }))
  ctx.on('session/event', (session, event) => drainer.afterEvent(session, event))
  ctx.on('agent/inbox/claimed', ({ agent, message }) => drainer.guarded(() => stopper.noteTaken(agent, message)))
  ctx.on('agent/assistant-stream', ({ agent, frame }) => drainer.guarded(() => streams.take(agent, frame)))

  ctx.on('agent/status', ({ agent, status }) => {
    if (status === 'idle') {
      streams.forget(agent)
      setImmediate(() => drainer.ifIdle(agent))
    }
  })

  async function aroundPreStep({ agent, step }, next) {
    await drainer.beforeStep(agent, step)
    const decision = await next()
    // The other listeners can take minutes: this is where DSH compacts by itself.
    await drainer.beforeStep(agent, step)
    return decision
  }
  ctx.on('agent/pre-step', aroundPreStep, { prepend: true })

  ctx.on('agent/request', async ({ agent, turn, step }, next) => {
    await drainer.guarded(() => restoreHiddenSections(agent.session, { turn, step }))
    return next()
  })

  drainer.allThatAreOpen()

  ctx.inject(['attachments'], ready => {
    drainer.guarded(() => publishAttachments(ready.attachments))
  })
  ctx.inject(['sessionPersistence'], ready => {
    drainer.guarded(() => publishSessions(ready.sessionPersistence))
    drainer.guarded(() => recordForkSources(ready))
  })
  ctx.inject(['sessionController'], ready => {
    drainer.guarded(() => trackForkRequests(ready))
  })
  ctx.inject([JSON_STORAGE], ready => {
    drainer.guarded(() => publishStorages(ready.get(JSON_STORAGE)))
  })

  drainer.guarded(async () => {
    await ctx.get('loader').await()
    if (!ctx.get('webServer')) {
      publishLackOfRoute(ctx)
    }
  })

  ctx.inject(['connection'], ready => {
    drainer.guarded(() => serveOutline(ready))
  })

  ctx.inject(ROUTE_NEEDS, ready => {
    const copier = new Copier(ready)

    async function answer(request) {
      if (request.stream) {
        return streams.since(ready.agents.get(request.session), request.stream)
      }
      if (request.stop) {
        return stop(ready.agents.get(request.session), stopper)
      }
      if (request.projections) {
        await importSessionModules(ready)
        return projectedMessages(ready, request.session)
      }
      if (request.reading) {
        return readingOf(ready, request.session)
      }
      if (request.draft) {
        return draftWithModel(ready, request.draft)
      }
      if (request.copies) {
        await copier.write(request.only)
        return {}
      }
      const state = await sessionState(ready, drainer, request)
      drainer.guarded(() => capabilities.publishReport())
      return { ...state, ...(await capabilities.getReport()) }
    }
    drainer.guarded(() => serve(ready, answer))
    drainer.guarded(() => copier.write())
  })
}

async function stop(agent, stopper) {
  const wasWorking = agent?.status === 'running'
  if (wasWorking) {
    await stopper.stop(agent)
  }
  // A queued prompt may have set it to work again at once. That is another turn.
  return { wasWorking, stillWorks: wasWorking && agent.phase.abort?.signal.aborted === true }
}

/** Says how a session stands. With `drain` it applies the queue first, and with `wake` it opens a cold session. */
async function sessionState(ctx, drainer, { session: id, drain, wake }) {
  let agent = ctx.agents.get(id)
  if (!agent && wake) {
    const woken = await ctx.sessionController.resolveAgent(id)
    if (woken.error) {
      return { live: false, error: { code: woken.error.code, message: woken.error.message } }
    }
    agent = woken.agent
  }
  if (!agent) {
    return { live: false }
  }

  if (drain) {
    await drainer.ifWorking(agent)
    await drainer.ifIdle(agent)
  }
  const busy = agent.status !== 'idle' || agent.phase?.kind === 'maintenance'
  return {
    live: true,
    busy,
    ownTurn: busy || canOpenTurn(agent),
    events: agent.session.seq,
    unsaved: drainer.whyUnsaved(agent),
  }
}
