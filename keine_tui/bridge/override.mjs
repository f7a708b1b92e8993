/**
 * Has `replacement(original, ...args)` answer for a method, until the returned function is called.
 * The method is never put back: an upgraded bridge may have laid its own override on top by then.
 */
export function override(target, name, replacement) {
  const method = target[name]
  if (typeof method !== 'function') {
    throw new TypeError(`there is no method ${name}`)
  }
  let active = true
  target[name] = function (...args) {
    const original = (...passed) => method.apply(this, passed)
    return active ? replacement(original, ...args) : original(...args)
  }
  return () => {
    active = false
  }
}
