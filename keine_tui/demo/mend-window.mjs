// The wheel of DSH 0.2.1rc2 packs one package where its workspace controller cannot find it, and without that
// controller DSH's window does not boot. It wants only a class to test errors against, so this supplies one.
import { registerHooks } from 'node:module'

const CONTROLLER = '@deepseek-ai/dsh-api-workspace-controller'
const MISPLACED = '@deepseek-ai/dsh-host-directory-picker'
const STAND_IN = 'data:text/javascript,export class DirectoryPickerError extends Error {}'

function resolve(name, context, next) {
  if (name === MISPLACED && context.parentURL.includes(CONTROLLER)) {
    return { url: STAND_IN, shortCircuit: true }
  }
  return next(name, context)
}

export async function apply(ctx) {
  registerHooks({ resolve })
  await ctx.loader.create({ id: 'mended-workspace-controller', name: CONTROLLER })
}
