// Has the host read a stored session as it would to open it, and writes nothing.

/** { refusal }, which is null if the session will open. Empty on a host that cannot tell. */
export async function readingOf(ctx, id) {
  const query = ctx.get('sessionQuery')
  const isLive = Boolean(ctx.get('sessions').get(id))
  const canTell = isLive ? ctx.get('sessionPersistence')?.open : query?.observeSession
  if (!canTell) {
    return {}
  }
  try {
    if (isLive) {
      await readFromDisk(ctx, id) // The host has it in memory, and may not get it back after a restart.
    } else {
      await readAsToOpen(ctx, query, id)
    }
    return { refusal: null }
  } catch (error) {
    return { refusal: reasonOf(error) }
  }
}

async function readFromDisk(ctx, id) {
  const handle = await ctx.get('sessionPersistence').open(id, 'read')
  try {
    await handle.read()
  } finally {
    await handle.close()
  }
}

async function readAsToOpen(ctx, query, id) {
  const observed = await query.observeSession(id)
  let preset
  try {
    preset = observed.projections?.values.agentPreset ?? undefined
  } finally {
    observed[Symbol.dispose]()
  }
  await ctx.get('loader').await() // While the host starts, a preset that it has may seem to be gone.
  const found = await ctx.get('agentPresets')?.resolve(preset)
  if (found?.broken) {
    throw new Error(`agent preset ${found.id}: ${found.broken}`)
  }
}

/** Each error on the way up repeats the one below it, so the first that says more than a code is enough. */
function reasonOf(error) {
  const message = String(error?.message)
  const cause = error?.cause?.message
  return cause && message.includes(cause) ? reasonOf(error.cause) : message
}
