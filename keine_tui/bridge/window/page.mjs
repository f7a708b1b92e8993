// The bridge's browser half. hosts/bundle.py joins this file and what it imports into the one script that DSH serves.
//
// A plugin that throws as it starts, or waits for a service at its top level, stops the whole page from booting.
import { EditedFeed } from './feed.mjs'
import { EditedRail } from './rail.mjs'

/** `build` names the bridge that serves this script. */
export function applyToPage(ctx, build) {
  harmlessly(() => ctx.inject(['sessions'], ready => harmlessly(() => followSessions(ready, build))))
}

function harmlessly(job) {
  try {
    return job()
  } catch (error) {
    console.warn('keine does not understand this page, and leaves it as it is:', error)
    return undefined
  }
}

/** The page has a binding for each session that it shows, and lets go of it afterwards. */
function followSessions(ctx, build) {
  const { sessions } = ctx
  const partsByBinding = new Map()

  function release(binding) {
    for (const part of partsByBinding.get(binding)) {
      harmlessly(() => part.stop())
    }
    partsByBinding.delete(binding)
  }

  function scan() {
    const ids = Object.keys(sessions.list.getSnapshot().byId)
    const held = new Set(ids.map(id => sessions.binding(id)).filter(Boolean))
    for (const binding of [...partsByBinding.keys()].filter(binding => !held.has(binding))) {
      release(binding)
    }
    for (const binding of [...held].filter(binding => !partsByBinding.has(binding))) {
      partsByBinding.set(binding, []) // Drawing the session again may lead back here.
      partsByBinding.set(binding, editedParts(binding, build))
    }
  }

  const unsubscribe = sessions.list.subscribe(() => harmlessly(scan))
  ctx.effect(() => () => {
    unsubscribe()
    for (const binding of [...partsByBinding.keys()]) {
      release(binding)
    }
  })
  scan()
}

function editedParts(binding, build) {
  let rail
  const feed = harmlessly(() => new EditedFeed(binding, () => rail?.refresh()))
  if (!feed) {
    return []
  }
  const url = `api/keine-tui.${build}?${new URLSearchParams({ session: binding.sessionId })}`
  rail = harmlessly(() => new EditedRail(binding, feed, url))
  return rail ? [feed, rail] : [feed]
}
