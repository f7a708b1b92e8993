// @ts-check
// Creates detached sessions: the host validates their events, but neither stores nor announces them.
/** @import { Context, Session, SessionEvent } from './host.js' */

/** @type {{ session: any, data: any } | undefined} */
let hostModules

/**
 * Import the host modules that `createDetachedSession` needs on a host with a `sessionData` service (DSH 0.3 on).
 * @param {Context} ctx
 */
export async function importSessionModules(ctx) {
  if (!hostModules && ctx.get('sessionData')) {
    const loader = ctx.get('loader')
    hostModules = {
      session: await loader.import('@deepseek-ai/dsh-session'),
      data: await loader.import('@deepseek-ai/dsh-session-data'),
    }
  }
}

/**
 * Create a session that accepts `append`. Throws if the host rejects `seed` or `meta`.
 * Await `importSessionModules` first. This function is synchronous, so that no session moves during a rehearsal.
 * @param {Context} ctx
 * @param {string} id
 * @param {{ seed?: readonly SessionEvent[], meta?: object }} options
 * @returns {Session}
 */
export function createDetachedSession(ctx, id, { seed, meta } = {}) {
  const sessions = ctx.get('sessions')
  const projections = sessions.messageProjections
  if (!hostModules) {
    // From DSH 0.2.2 on, a session from `prepare` rejects `append`. One from the static factory accepts it.
    const { constructor: sessionClass, header } = sessions.prepare(id, { meta })
    return sessionClass.create(id, seed, header, undefined, projections)
  }

  // `sessionData.create` would store the session, so the data object is constructed directly.
  const { session, data } = hostModules
  const header = session.buildSessionHeader(id, meta)
  /** @param {readonly SessionEvent[]} [events] */
  function createData(events) {
    const log = session.checkSessionLog(id, header, events, undefined, 'snapshot')
    return new data.ArraySessionData(log, ctx.get('sessionData'))
  }
  const sessionClass = sessions.prepare(createData(), { mode: 'create' }).constructor
  return sessionClass.fromData(createData(seed), { mode: 'create', projections })
}
